#include "hotspot/layout.h"

#include "base/text.h"

enum { MAX_NAMES = 4 };
enum { ALWAYS = -1, NEVER = -2 };

static const struct row {
    size_t member;
    ptrdiff_t needed; /* ALWAYS, NEVER, or the member that can stand in for it */
    const char *names[MAX_NAMES];
} rows[] = {
#define NEED(member, ...) {offsetof(struct layout, member), ALWAYS, {__VA_ARGS__}},
#define MAY(member, ...) {offsetof(struct layout, member), NEVER, {__VA_ARGS__}},
#define NEED_UNLESS(other, member, ...)                                                            \
    {offsetof(struct layout, member), offsetof(struct layout, other), {__VA_ARGS__}},
#include "hotspot/layout.def"
};

static struct vm_item *member_at(struct layout *layout, size_t offset)
{
    return (struct vm_item *)((char *)layout + offset);
}

bool field_is_handle(struct vm_item field)
{
    return field.type_name && equals(field.type_name, "OopHandle");
}

/* The mirror slot came when classes began to keep their mirrors in handles. */
static struct interpreter_slots derive_slots(const struct layout *layout)
{
    int mirror = field_is_handle(layout->klass_mirror);
    return (struct interpreter_slots){.sender_sp = -1,
                                      .last_sp = -2,
                                      .method = -3,
                                      .mirror = mirror ? -4 : 0,
                                      .method_data = -4 - mirror,
                                      .pool_cache = -5 - mirror,
                                      .locals = -6 - mirror,
                                      .bcp = -7 - mirror,
                                      .monitor_top = -8 - mirror};
}

static struct hidden_bit derive_hidden_bit(const struct layout *layout)
{
    if (layout->method_is_hidden.present)
        return (struct hidden_bit){false, layout->method_flags, layout->method_is_hidden.value};
    if (layout->const_flags.size == sizeof(uint32_t))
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
    int lock = layout->only_code_heap.present ? WORD_SIZE : 0;
    struct vm_item counters = layout->profile_tenure_traps.present
                                  ? field_near(layout->profile_tenure_traps, -16, 4)
                                  : field_near(layout->profile_arg_returned, 12, 4);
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
        .free_block_next = field_near(layout->block_size, 0, WORD_SIZE),
        .invocations = counters,
        .backedges = field_near(counters, 4, 4),
        .invocations_start = field_near(counters, 8, 4),
        .backedges_start = field_near(counters, 12, 4),
        .counter_shift = layout->counter_shift.present ? layout->counter_shift.value % 32 : 3,
        .method_status = in_access ? field_near(layout->method_access, 0, 4)
                                   : field_near(layout->method_intrinsic, -4, 4),
        .queued = last_bit >> 3,
        .not_c2 = last_bit >> 2,
        .not_c1 = last_bit >> 1,
        .not_c2_osr = last_bit,
        .always_tiered = layout->counter_shift.present && !layout->counters_simple_limit.present};
}

static struct vm_item pointer_at(uint64_t offset)
{
    return (struct vm_item){.present = true, .size = WORD_SIZE, .value = offset};
}

static void derive_heap(struct layout *layout)
{
    layout->fills_with_any_object = field_is_handle(layout->thread_object);
    layout->g1_has_two_bitmaps = !layout->klass_field_stream.present;
    layout->globals_in_storage = layout->global_handles.type_name &&
                                 starts_with(layout->global_handles.type_name, "OopStorage");
    layout->handle_block_outer = pointer_at(word_at(layout->handle_block_next.value, 2));
    layout->call_wrapper_handles = pointer_at(WORD_SIZE);
    /* JDK 8 has an array of generations. */
    if (layout->serial_young.present && !layout->serial_old.present) {
        layout->serial_young = pointer_at(layout->serial_young.value);
        layout->serial_old = pointer_at(word_at(layout->serial_young.value, 1));
    }
    /* Sampling allocations lowers a buffer's end. The true one then follows it. */
    if (layout->buffer_desired_size.value == word_at(layout->buffer_end.value, 2))
        layout->buffer_end.value += WORD_SIZE;
}

static void derive(struct layout *layout)
{
    derive_heap(layout);
    layout->compiler = derive_compiler(layout);
    layout->slots = derive_slots(layout);
    layout->hidden = derive_hidden_bit(layout);
    layout->stream_bias = layout->klass_field_stream.present;
    layout->not_entrant_state = layout->nmethod_scopes.size == WORD_SIZE ? 2 : 1;
    layout->fields_as_declared = layout->mark_klass_shift.present;
    if (layout->only_code_heap.present && !layout->klass_misc_flags.present) {
        /* JDK 8 has these flags just before the class file's version. */
        layout->klass_misc_flags = layout->klass_minor_version;
        layout->klass_misc_flags.value -= sizeof(uint16_t);
        layout->klass_is_anonymous = (struct vm_item){.present = true, .value = 1 << 3};
    }
    if (!layout->upcall_frame_data.present) {
        /* In JDK 21 it is the last of the three words that an upcall stub adds to a blob. */
        layout->upcall_frame_data = (struct vm_item){
            .present = true, .size = 4, .value = word_at(layout->blob_header_size.value, 2)};
    }
}

const char *layout_resolve(struct layout *layout, const struct vm_structs *structs)
{
    *layout = (struct layout){0};
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        struct vm_item *item = member_at(layout, row->member);
        for (size_t i = 0; i < MAX_NAMES && row->names[i] && !item->present; i++)
            *item = structs_find(structs, row->names[i]);
    }
    derive(layout);
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        bool needed = row->needed == ALWAYS ||
                      (row->needed != NEVER && !member_at(layout, (size_t)row->needed)->present);
        if (needed && !member_at(layout, row->member)->present)
            return row->names[0];
    }
    return NULL;
}
