#include "hotspot/layout/layout.h"

#include "base/text.h"

#include <stdlib.h>

enum { MAX_NAMES = 4, NO_STAND_IN = -1 };

#define MEMBER(name) offsetof(struct layout, name)

static const struct row {
    size_t member;
    int first, last;    /* the releases that must have it */
    ptrdiff_t stand_in; /* the member that makes it needless */
    const char *names[MAX_NAMES];
} rows[] = {
#define NEED(member, ...) {MEMBER(member), 0, LATEST, NO_STAND_IN, {__VA_ARGS__}},
#define MAY(member, ...) {MEMBER(member), LATEST, 0, NO_STAND_IN, {__VA_ARGS__}},
#define NEED_IN(first, last, member, ...) {MEMBER(member), first, last, NO_STAND_IN, {__VA_ARGS__}},
#define NEED_UNLESS(other, member, ...) {MEMBER(member), 0, LATEST, MEMBER(other), {__VA_ARGS__}},
#include "hotspot/layout/layout.def"
};

/* Offsets and sizes are bounded as the tables are read. These have narrower bounds by their use. */
static const struct bound {
    size_t member;
    int64_t least, most;
} bounds[] = {
    {MEMBER(object_klass_word), WORD_SIZE, WORD_SIZE},
    {MEMBER(mark_klass_shift), 1, 63},
    {MEMBER(mark_hash_shift), 1, 63},
    {MEMBER(mark_hash_mask), 1, UINT32_MAX},
    {MEMBER(biased_lock_pattern), 1, MARK_TAG_MASK},
    {MEMBER(biased_lock_alignment), WORD_SIZE, UINT16_MAX},
    {MEMBER(call_wrapper_slot), -64, -1},
    {MEMBER(klass_loaded), 1, UINT8_MAX},
    {MEMBER(klass_initializing), 1, UINT8_MAX},
    {MEMBER(klass_linked), 1, UINT8_MAX},
    {MEMBER(klass_is_anonymous), 1, UINT16_MAX},
    {MEMBER(method_is_hidden), 1, UINT16_MAX},
    {MEMBER(access_not_c2_osr), 1 << 3, INT32_MAX},
    {MEMBER(counter_shift), 1, 31},
    {MEMBER(kind_nmethod), 1, UINT8_MAX},
    {MEMBER(kind_upcall), 1, UINT8_MAX},
    {MEMBER(location_narrow_oop), 1, 15},
    {MEMBER(register_count), 32, 1 << 12},
    {MEMBER(oop_map_type_bits), 1, 8},
    {MEMBER(oop_map_callee_saved), 1, UINT8_MAX},
    {MEMBER(oop_map_derived), 1, UINT8_MAX},
    {MEMBER(handle_block_capacity), 1, UINT8_MAX},
    {MEMBER(g1_humongous), 1, UINT8_MAX},
    {MEMBER(g1_continues), 1, UINT8_MAX},
    {MEMBER(g1_old), 1, UINT8_MAX},
    {MEMBER(g1_archive), 1, UINT8_MAX},
    {MEMBER(shenandoah_continues), 1, UINT8_MAX},
    {MEMBER(shenandoah_collected), 1, UINT8_MAX},
    {MEMBER(shenandoah_pinned_collected), 1, UINT8_MAX},
    {MEMBER(shenandoah_trash), 1, UINT8_MAX},
};

static struct vm_item *member_at(struct layout *layout, size_t offset)
{
    return (struct vm_item *)((char *)layout + offset);
}

bool field_is_handle(struct vm_item field)
{
    return field.type_name && equals(field.type_name, "OopHandle");
}

bool all_present(const struct vm_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!items[i].present)
            return false;
    return true;
}

static struct interpreter_slots derive_slots(const struct layout *layout)
{
    bool padded = layout->port->pads_interpreted_frame;
    int mirror = layout->release >= 9, above = mirror + padded;
    return (struct interpreter_slots){.sender_sp = -1,
                                      .last_sp = -2,
                                      .method = -3,
                                      .mirror = padded   ? -6
                                                : mirror ? -4
                                                         : 0,
                                      .method_data = padded ? -4 : -4 - mirror,
                                      .pool_cache = -5 - above,
                                      .locals = -6 - above,
                                      .bcp = -7 - above,
                                      .monitor_top = -8 - above};
}

static struct hidden_bit derive_hidden_bit(const struct layout *layout)
{
    if (layout->method_is_hidden.present && layout->method_flags.present)
        return (struct hidden_bit){false, layout->method_flags, layout->method_is_hidden.value};
    if (layout->release >= 21)
        return (struct hidden_bit){true, layout->const_flags, 1 << 12};
    /* JDK 8 has a byte of bit fields after the intrinsic's number. */
    struct vm_item bits = {.present = true, .size = 1, .value = layout->method_intrinsic.value + 1};
    return (struct hidden_bit){false, bits, 1 << 3};
}

static struct vm_item field_near(struct vm_item known, int distance, uint8_t size)
{
    return (struct vm_item){
        .present = known.present, .size = size, .value = known.value + (uint64_t)distance};
}

static struct compiler_layout derive_compiler(const struct layout *layout)
{
    const struct vm_item start = {.present = true};
    /* JDK 8's queue has a lock of its own, and its tables lack the end of a profile's counters. */
    int lock = layout->release == 8 ? WORD_SIZE : 0;
    struct vm_item counters = layout->release == 8
                                  ? field_near(layout->profile_arg_returned, 12, 4)
                                  : field_near(layout->profile_tenure_traps, -16, 4);
    /* These bits moved from the access flags to a word of their own, in the same order. */
    bool in_access = layout->access_not_c2_osr.present;
    uint32_t last_bit = in_access ? (uint32_t)layout->access_not_c2_osr.value : 1 << 10;
    return (struct compiler_layout){
        .thread_task = field_near(layout->compiler_thread_env, 16, WORD_SIZE),
        .thread_queue = field_near(layout->compiler_thread_env, 24, WORD_SIZE),
        .queue_name = field_near(start, 0, WORD_SIZE),
        .queue_first = field_near(start, 8 + lock, WORD_SIZE),
        .queue_size = field_near(start, 32 + lock, 4),
        .heap_top_segment = field_near(layout->code_heap_segment_shift, 8, WORD_SIZE),
        .heap_free_list = field_near(layout->code_heap_segment_shift, 16, WORD_SIZE),
        .heap_free_segments =
            field_near(layout->code_heap_segment_shift, layout->release >= 14 ? 32 : 24, WORD_SIZE),
        .free_block_next = field_near(layout->block_size, 0, WORD_SIZE),
        .invocations = counters,
        .backedges = field_near(counters, 4, 4),
        .invocations_start = field_near(counters, 8, 4),
        .backedges_start = field_near(counters, 12, 4),
        .counter_shift = layout->counter_shift.present ? layout->counter_shift.value : 3,
        .method_status = in_access ? field_near(layout->method_access, 0, 4)
                                   : field_near(layout->method_intrinsic, -4, 4),
        .queued = last_bit >> 3,
        .not_c2 = last_bit >> 2,
        .not_c1 = last_bit >> 1,
        .not_c2_osr = last_bit,
        .always_tiered = layout->release >= 17};
}

static struct vm_item pointer_at(uint64_t offset)
{
    return (struct vm_item){.present = true, .size = WORD_SIZE, .value = offset};
}

static void derive_heap(struct layout *layout)
{
    layout->fills_with_any_object = layout->release >= 12;
    layout->g1_has_two_bitmaps = layout->release < 20;
    layout->globals_in_storage = layout->global_handles.type_name &&
                                 starts_with(layout->global_handles.type_name, "OopStorage");
    layout->handle_block_outer = field_near(layout->handle_block_next, 2 * WORD_SIZE, WORD_SIZE);
    layout->call_wrapper_handles = pointer_at(WORD_SIZE);
    /* JDK 8 has an array of generations. */
    if (layout->release == 8 && layout->serial_young.present) {
        layout->serial_young = pointer_at(layout->serial_young.value);
        layout->serial_old = pointer_at(word_at(layout->serial_young.value, 1));
    }
    /* Sampling allocations lowers a buffer's end. The true one then follows it. */
    if (layout->buffer_desired_size.value == word_at(layout->buffer_end.value, 2))
        layout->buffer_end.value += WORD_SIZE;
}

/* Until JDK 9 all threads poll one page. The word moved twice, the last time to the very start. */
static void derive_polling(struct layout *layout)
{
    enum { BEFORE_EXCEPTION_PC = -3 * WORD_SIZE, AT_START = 5 * WORD_SIZE };
    bool has_moved_on = layout->thread_exception_pc.value + (uint64_t)BEFORE_EXCEPTION_PC <
                        layout->thread_state.value;
    layout->poll_bit = layout->release < 16 ? 8 : 1;
    if (layout->release >= 16)
        layout->thread_poll_word =
            has_moved_on ? pointer_at(AT_START)
                         : field_near(layout->thread_exception_pc, BEFORE_EXCEPTION_PC, WORD_SIZE);
    else if (layout->release >= 10)
        layout->thread_poll_word = field_near(layout->thread_buffer, -WORD_SIZE, WORD_SIZE);
}

static void derive(struct layout *layout)
{
    if (layout->port->call_wrapper_slot)
        layout->call_wrapper_slot =
            (struct vm_item){.present = true, .value = (uint64_t)layout->port->call_wrapper_slot};
    derive_heap(layout);
    derive_polling(layout);
    layout->thread_critical_depth = field_near(layout->thread_handle_return, 4, 4);
    layout->may_lack_init_lock = layout->release >= 19 && layout->release <= 23;
    layout->compiler = derive_compiler(layout);
    layout->slots = derive_slots(layout);
    layout->hidden = derive_hidden_bit(layout);
    layout->stream_bias = layout->release >= 20;
    layout->fields_as_declared = layout->release >= 25;
    layout->monitors_are_weak = layout->release >= 16;
    if (layout->release == 8 && !layout->klass_misc_flags.present) {
        /* JDK 8 has these flags just before the class file's version. */
        layout->klass_misc_flags = layout->klass_minor_version;
        layout->klass_misc_flags.value -= sizeof(uint16_t);
        layout->klass_is_anonymous = (struct vm_item){.present = true, .value = 1 << 3};
    }
}

static bool is_within_bounds(size_t member, struct vm_item item)
{
    for (const struct bound *bound = bounds; bound < bounds + COUNT_OF(bounds); bound++)
        if (bound->member == member)
            return (int64_t)item.value >= bound->least && (int64_t)item.value <= bound->most;
    return true;
}

/* Gives the name of a row whose value no JVM could have, or NULL. Such rows are left out. */
static const char *take_rows(struct layout *layout, const struct vm_structs *structs)
{
    const char *impossible = NULL;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        struct vm_item *kept = member_at(layout, row->member);
        for (size_t i = 0; i < MAX_NAMES && row->names[i] && !kept->present; i++) {
            struct vm_item item = structs_find(structs, row->names[i]);
            if (item.impossible || (item.present && !is_within_bounds(row->member, item)))
                impossible = row->names[i];
            else
                *kept = item;
        }
    }
    return impossible;
}

static const char *first_missing(struct layout *layout)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        bool needed =
            layout->release >= row->first && layout->release <= row->last &&
            (row->stand_in == NO_STAND_IN || !member_at(layout, (size_t)row->stand_in)->present);
        if (needed && !member_at(layout, row->member)->present)
            return row->names[0];
    }
    return NULL;
}

/* 0 if unknown. While its code cache was in one piece, HotSpot had numbers of its own. */
static int read_release(const struct layout *layout, struct target *target, struct arena *arena)
{
    enum { HOTSPOT_OF_JDK_8 = 25 };
    struct reader reader = reader_of(target);
    const char *version = read_c_string(&reader, arena, read_static(&reader, layout->vm_release));
    long number = strtol(version, NULL, 10);
    if (number <= 0 || number > LATEST)
        return 0;
    if (layout->only_code_heap.present)
        return number < HOTSPOT_OF_JDK_8 ? OLDEST_RELEASE - 1 : OLDEST_RELEASE;
    return (int)number;
}

const char *layout_resolve(struct layout *layout, const struct vm_structs *structs,
                           struct target *target, struct arena *arena)
{
    *layout = (struct layout){.port = port_for(target_facts(target)->cpu)};
    const char *impossible = take_rows(layout, structs);
    layout->release = read_release(layout, target, arena);
    derive(layout);
    const char *missing = first_missing(layout);
    if (layout->release && layout->release < OLDEST_RELEASE)
        return "it is of JDK 7 or older";
    if (layout->release && layout->release < layout->port->oldest_release)
        return arena_format(arena, "it is of JDK %d, and on %s the oldest that is known is %d",
                            layout->release, target_facts(target)->cpu->name,
                            layout->port->oldest_release);
    if (impossible)
        return arena_format(arena, "its layouts have an impossible value for %s", impossible);
    if (missing)
        return arena_format(arena, "its layouts lack %s", missing);
    return layout->release ? NULL : "its version cannot be read";
}
