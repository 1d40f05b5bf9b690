/* A Java stack that is put together here: interpreted, then compiled with inlining, then again. */
#include "core_builder.h"
#include "ddr_builder.h"
#include "openj9/cpu/linkage.h"
#include "openj9/gc/objects.h"
#include "openj9/stack/frames.h"
#include "openj9/stack/monitors.h"
#include "openj9/stack/running.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    MEMORY = 0x10000,
    MEMORY_SIZE = 0x4000,
    CODE = 0x700000,
    CALL_IN = 0x800000,
    INTERPRETER_RETURN = 0x900000,
    CODE_SIZE = 16,
    FRAME_SLOTS = 3,
    RETURN_OFFSET = 45,
};

enum { OUTER, COMPILED, INLINED, LEAF, METHOD_COUNT };

struct image {
    struct j9 j9;
    uint8_t *bytes;
    addr_t next, class, methods[METHOD_COUNT], bytecodes[METHOD_COUNT], thread, compiled_sp;
    struct java_cursor top;
};

static addr_t reserve(struct image *image, uint64_t size)
{
    addr_t address = align_up(image->next, 256);
    image->next = address + size;
    assert_true(image->next <= MEMORY + MEMORY_SIZE);
    return address;
}

static void put(struct image *image, addr_t address, uint64_t value, size_t size)
{
    memcpy(image->bytes + (address - MEMORY), &value, size);
}

static addr_t put_word(struct image *image, addr_t address, uint64_t value)
{
    put(image, address, value, WORD_SIZE);
    return value;
}

static void put_name(struct image *image, addr_t srp, const char *name)
{
    addr_t utf8 = image->next;
    image->next += sizeof(uint16_t) + strlen(name) + 1;
    put(image, srp, utf8 - srp, SRP_SIZE);
    put(image, utf8, strlen(name), sizeof(uint16_t));
    memcpy(image->bytes + (utf8 + sizeof(uint16_t) - MEMORY), name, strlen(name) + 1);
}

/* The order of most fields does not matter. Frames are as the VM has them, and flags are clear. */
static void choose_layout(struct arena *arena, struct j9_layout *l)
{
    struct text blob = ddr_of_layout(arena, "");
    struct ddr ddr;
    struct error error;
    assert_true(ddr_parse(arena, (const uint8_t *)blob.bytes, blob.length, &ddr, &error));
    assert_true(j9_layout_resolve(&ddr, l, &error));
#define ENTRY(kind, required, member, type, name) l->member *= sizeof(type) > 1;
#include "openj9/layout/layout.def"
    l->class_alignment = 256;
    l->name_descriptor = SRP_SIZE;
    l->pc_last_special = 16;
    l->frame_size = 3 * WORD_SIZE;
    l->j2i_frame_i2j = 0;
    l->j2i_frame_previous = 4 * WORD_SIZE;
    l->j2i_frame_registers = 5 * WORD_SIZE;
    l->j2i_frame_return = 15 * WORD_SIZE;
    l->j2i_frame_size = 17 * WORD_SIZE;
}

/* Each is static, and takes one int. */
static void add_methods(struct image *image)
{
    const struct j9_layout *l = &image->j9.layout;
    static const char *const names[] = {"outer", "compiled", "inlined", "leaf"};
    addr_t class = image->class = reserve(image, 256), pool = reserve(image, WORD_SIZE);
    addr_t rom = put_word(image, class + l->class_rom, reserve(image, l->rom_size));
    addr_t table = put_word(image, class + l->class_methods, reserve(image, 256));
    put_word(image, class + l->class_eyecatcher, 0x99669966);
    put_word(image, pool + l->pool_class, class);
    put_word(image, rom + l->rom_method_count, METHOD_COUNT);
    put_word(image, rom + l->rom_length, MEMORY_SIZE);
    put_name(image, rom + l->rom_name, "some/Example");
    for (int i = 0; i < METHOD_COUNT; i++) {
        addr_t method = reserve(image, l->rom_method_size + CODE_SIZE);
        image->methods[i] = table + i * l->method_size;
        image->bytecodes[i] = method + l->rom_method_size;
        put_word(image, image->methods[i] + l->method_pool, pool);
        put_word(image, image->methods[i] + l->method_bytecodes, image->bytecodes[i]);
        put_word(image, method + l->rom_method_modifiers, ACCESS_STATIC);
        put_word(image, method + l->rom_method_size_low, CODE_SIZE);
        put_word(image, method + l->rom_method_arguments, 1);
        put_name(image, method + l->rom_method_name, names[i]);
        put_name(image, method + l->rom_method_name + SRP_SIZE, "(I)V");
    }
}

static void add_compiled_code(struct image *image)
{
    const struct j9_layout *l = &image->j9.layout;
    image->j9.java_vm = reserve(image, 256);
    addr_t jit = put_word(image, image->j9.java_vm + l->vm_jit, reserve(image, 64));
    addr_t tree = put_word(image, jit + l->jit_tree, reserve(image, 64));
    addr_t cache = put_word(image, tree + l->tree_root, reserve(image, 64));
    addr_t buckets = put_word(image, cache + l->cache_buckets, reserve(image, 64));
    addr_t body = put_word(image, buckets, reserve(image, 256) + 1) - 1;
    put_word(image, cache + l->cache_start, CODE);
    put_word(image, cache + l->cache_end, CODE + 512);
    put_word(image, body + l->body_method, image->methods[COMPILED]);
    put_word(image, body + l->body_start, CODE);
    put_word(image, body + l->body_warm_end, CODE + 100);
    put_word(image, body + l->body_frame_slots, FRAME_SLOTS);

    addr_t site = put_word(image, body + l->body_sites, reserve(image, 64));
    put_word(image, site, image->methods[INLINED]);
    put_word(image, site + WORD_SIZE, 5 << 15 | 0x1fff << 2);
    addr_t atlas = put_word(image, body + l->body_atlas, reserve(image, 128));
    put_word(image, atlas + l->atlas_map_count, 1);
    put_word(image, atlas + l->atlas_map_bytes, 1);
    put_word(image, atlas + l->atlas_size + 1, (RETURN_OFFSET - 5) | UINT64_C(7) << (16 + 15));
}

static addr_t push(struct image *image, addr_t *sp, uint64_t value)
{
    put_word(image, *sp -= WORD_SIZE, value);
    return *sp;
}

static void add_stack(struct image *image)
{
    const struct j9_layout *l = &image->j9.layout;
    addr_t low = reserve(image, 512), sp = low + 512;
    image->thread = reserve(image, 256);
    addr_t call_in = push(image, &sp, 0);
    sp -= 4 * WORD_SIZE;
    addr_t outer = push(image, &sp, 11);
    push(image, &sp, call_in);
    push(image, &sp, CALL_IN);
    push(image, &sp, 0);

    addr_t return_sp = push(image, &sp, 22) + WORD_SIZE;
    push(image, &sp, INTERPRETER_RETURN);
    image->compiled_sp = sp -= FRAME_SLOTS * WORD_SIZE;
    put_word(image, sp, 33);
    addr_t base = push(image, &sp, image->compiled_sp);
    addr_t record = frame_record(base, l->j2i_frame_size);
    put_word(image, record + l->j2i_frame_return, CODE + RETURN_OFFSET);
    put_word(image, record + l->j2i_frame_registers, 0xb0b);
    put_word(image, record + l->i2j_sp, return_sp);
    put_word(image, record + l->i2j_arguments, outer);
    put_word(image, record + l->i2j_literals, image->methods[OUTER]);
    put_word(image, record + l->i2j_pc, image->bytecodes[OUTER] + 3);
    image->top = (struct java_cursor){.stack = {low, low + 512}, .j2i = base, .i2j = record};
    stand_at_interpreted(&image->top, image->methods[LEAF], image->bytecodes[LEAF] + 9,
                         image->compiled_sp, record);
}

static void build(struct core_builder *builder, struct image *image)
{
    *image = (struct image){.bytes = arena_alloc(&builder->arena, MEMORY_SIZE), .next = MEMORY};
    choose_layout(&builder->arena, &image->j9.layout);
    add_methods(image);
    add_compiled_code(image);
    add_stack(image);
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(builder, (struct built_segment){MEMORY, MEMORY_SIZE, PF_R, image->bytes,
                                                     MEMORY_SIZE, NULL, 0, false});
}

static struct j9 *open_image(struct core_builder *builder, struct image *image)
{
    static const struct vm_ops ops = {.metadata.code = j9_code};
    struct j9 *j9 = &image->j9;
    arena_clear(&j9->vm.arena);
    vm_init(&j9->vm, &ops, core_open_without_last(builder, 0), NULL);
    j9->now = (struct j9_moment){.call_in_pc = CALL_IN};
    LIST_ADD(&j9->vm.arena, &j9->now.interpreter_returns, INTERPRETER_RETURN);
    LIST_ADD(&j9->vm.arena, &j9->now.stacks, (struct j9_java_stack){.range = image->top.stack});
    return j9;
}

/* "method@bci=argument" for each frame, with "?" for no value, and "!" if the stack is broken. */
static const char *describe(struct j9 *j9, struct java_cursor cursor)
{
    struct arena *arena = &j9->vm.arena;
    struct walk walk = {.cpu = j9->vm.cpu, .arena = arena, .scratch = arena};
    struct java_frame frame;
    enum java_step step;
    while ((step = java_stack_step(j9, &cursor, &frame)) <= JAVA_STEP_HIDDEN)
        if (step == JAVA_STEP_FRAME)
            j9_add_frames(j9, &walk, &frame, &(struct frame_context){0});
    struct text text = {.arena = arena};
    LIST_EACH (each, &walk.frames) {
        struct java_value value = j9_local(&j9->vm, each, 0, JAVA_INT, false);
        text_format(&text, "%s@%d=", each->method->name, each->bci);
        text_add(&text,
                 value_is_known(&value) ? arena_format(arena, "%d ", (int)value.bits) : "? ");
    }
    text_add(&text, step == JAVA_STEP_CALL_IN ? "" : "!");
    return text_string(&text);
}

#define WHOLE "leaf@9=33 inlined@7=? compiled@5=22 outer@3=11 "

static void frames_of_both_kinds_follow_on(void **state)
{
    struct image image;
    build(*state, &image);
    struct j9 *j9 = open_image(*state, &image);
    assert_string_equal(describe(j9, image.top), WHOLE);
    assert_string_equal(j9_method_at(j9, image.methods[LEAF])->java.holder->name, "some.Example");
    assert_null(j9_method_at(j9, image.methods[LEAF] + j9->layout.method_size));

    struct java_frame frame;
    java_stack_step(j9, &image.top, &frame);
    assert_int_equal(register_get(&image.top.registers, X86_RBX), 0xb0b);
    arena_clear(&j9->vm.arena);
}

/* The interpreter's frame for `outer` is what the thread last saved, and it alone looks whole. */
static void a_running_thread_is_found_from_its_registers(void **state)
{
    struct image image;
    build(*state, &image);
    struct j9 *j9 = open_image(*state, &image);
    struct java_cursor saved = image.top;
    saved.j2i = 0;
    stand_at_i2j(j9, &saved);
    assert_string_equal(describe(j9, saved), "outer@3=11 ");

    struct registers registers = {0};
    register_set(&registers, X86_RIP, CODE + 2);
    struct running running = {.thread = image.thread, .registers = &registers, .interrupted = true};
    for (addr_t unbuilt = 0; unbuilt <= FRAME_SLOTS; unbuilt += FRAME_SLOTS) {
        struct java_cursor cursor = saved;
        register_set(&registers, X86_RSP, image.compiled_sp + unbuilt * WORD_SIZE);
        assert_true(find_top_frame(j9, &running, &cursor));
        assert_string_equal(describe(j9, cursor), "compiled@-1=22 outer@3=11 ");
    }
    arena_clear(&j9->vm.arena);
}

static void a_dead_slot_is_stale_once_a_frame_was_decompiled(void **state)
{
    struct image image;
    build(*state, &image);
    struct j9 *j9 = open_image(*state, &image);
    struct walk walk = {.cpu = j9->vm.cpu, .arena = &j9->vm.arena, .scratch = &j9->vm.arena};
    struct java_frame leaf;
    java_stack_step(j9, &image.top, &leaf);
    j9_add_frames(j9, &walk, &leaf, &(struct frame_context){0});
    assert_int_equal(j9_local(&j9->vm, walk.frames.items, 0, JAVA_INT, true).status, VALUE_LIVE);
    j9->now.stacks.items[0].decompiled = true;
    assert_int_equal(j9_local(&j9->vm, walk.frames.items, 0, JAVA_INT, true).status, VALUE_STALE);
    assert_int_equal(j9_local(&j9->vm, walk.frames.items, 0, JAVA_INT, false).status, VALUE_LIVE);
    arena_clear(&j9->vm.arena);
}

static void a_broken_chain_of_monitor_records_is_not_whole(void **state)
{
    struct image image;
    build(*state, &image);
    const struct j9_layout *l = &image.j9.layout;
    addr_t record = reserve(&image, 64), frame = image.top.arguments;
    put_word(&image, record + l->monitor_record_frame, image.top.stack.end - frame);
    const addr_t nexts[] = {0, record, MEMORY + MEMORY_SIZE};
    for (size_t i = 0; i < COUNT_OF(nexts); i++) {
        put_word(&image, record + l->monitor_record_next, nexts[i]);
        struct j9_java_stack stack = {.range = image.top.stack, .monitor_records = record};
        address_list slots;
        assert_int_equal(j9_entered_monitors(open_image(*state, &image), &stack, frame, &slots),
                         !nexts[i]);
        assert_int_equal(slots.count, 1);
    }
    arena_clear(&image.j9.vm.arena);
}

/* One class has the fields of a virtual thread, of its continuation and of any object. */
enum { LOCK_WORD = 8, CONT = 16, VM_REF = 24, BLOCKER = 32, OBJECT_SIZE = 40 };

static bool thread_fields(struct vm *vm, const struct java_class *class, field_list *fields)
{
    const struct java_field all[] = {
        {.holder = class, .name = "cont", .descriptor = "LAny;", .offset = CONT},
        {.holder = class, .name = "vmRef", .descriptor = "J", .offset = VM_REF},
        {.holder = class, .name = "blocker", .descriptor = "LAny;", .offset = BLOCKER},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        LIST_ADD(&vm->arena, fields, all[i]);
    return true;
}

static addr_t new_object(struct image *image)
{
    addr_t object = reserve(image, OBJECT_SIZE);
    put_word(image, object, image->class);
    return object;
}

static struct vm *open_with_objects(struct core_builder *builder, struct image *image)
{
    static const struct vm_ops ops = {.objects.class_of = j9_class_of,
                                      .metadata.fields = thread_fields,
                                      .objects.field_value = j9_field_value};
    struct j9 *j9 = open_image(builder, image);
    j9->vm.ops = &ops;
    j9->vm.caches = (struct vm_caches){0};
    j9->now.heap = (struct j9_heap){{MEMORY, MEMORY + MEMORY_SIZE}, .reference_size = WORD_SIZE};
    return &j9->vm;
}

static void monitors_of_an_unmounted_thread_are_followed(void **state)
{
    enum { DETACHED_OWNER = 1 };
    struct image image;
    build(*state, &image);
    struct j9_layout *l = &image.j9.layout;
    l->lock_inflated = 1;
    put_word(&image, image.class + l->class_lock, LOCK_WORD);
    addr_t thread = new_object(&image), held = new_object(&image), wanted = new_object(&image);
    addr_t object = put_word(&image, thread + CONT, new_object(&image));
    addr_t continuation = put_word(&image, object + VM_REF, reserve(&image, 256));
    addr_t inflated = reserve(&image, 64);
    addr_t monitor = put_word(&image, inflated + l->object_monitor_monitor, reserve(&image, 64));
    put_word(&image, held + LOCK_WORD, inflated | l->lock_inflated);
    put_word(&image, monitor + l->monitor_owner, DETACHED_OWNER);
    put_word(&image, inflated + l->object_monitor_continuation, continuation);
    put_word(&image, continuation + l->continuation_thread, thread);
    put_word(&image, object + BLOCKER, wanted);

    addr_t owner;
    struct vm *vm = open_with_objects(*state, &image);
    assert_true(j9_monitor_owner(vm, held, &owner));
    assert_int_equal(owner, thread);
    struct vm_thread parked = {.object = thread, .state = "WAITING"}, waiting = parked;
    j9_unmounted_monitor(vm, &parked);
    assert_false(parked.entering || parked.waiting_on || parked.monitor_unreadable);

    put_word(&image, continuation + l->continuation_monitor, reserve(&image, 64));
    vm = open_with_objects(*state, &image);
    struct vm_thread blocked = {.object = thread, .state = "BLOCKED"};
    j9_unmounted_monitor(vm, &blocked);
    j9_unmounted_monitor(vm, &waiting);
    assert_true(blocked.entering == wanted && !blocked.waiting_on);
    assert_true(waiting.waiting_on == wanted && !waiting.entering);
    arena_clear(&vm->arena);
}

/* Each word in turn is replaced by the address of another, which is how loops come about. */
static void damage_ends_the_walk(void **state)
{
    struct image image;
    build(*state, &image);
    unsigned seed = 1, broken = 0;
    for (addr_t address = MEMORY; address < image.next; address += WORD_SIZE) {
        uint64_t word;
        memcpy(&word, image.bytes + (address - MEMORY), sizeof word);
        for (int round = 0; word && round < 6; round++) {
            struct range from = round % 2 ? image.top.stack : (struct range){MEMORY, image.next};
            addr_t other = from.start + (addr_t)rand_r(&seed) % (from.end - from.start);
            put_word(&image, address, round ? other / WORD_SIZE * WORD_SIZE : UINT64_MAX);
            broken += ends_with(describe(open_image(*state, &image), image.top), "!");
        }
        put_word(&image, address, word);
    }
    assert_true(broken > 100);
    assert_string_equal(describe(open_image(*state, &image), image.top), WHOLE);
    arena_clear(&image.j9.vm.arena);
}

#define CORE_TEST(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, core_builder_setup, core_builder_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CORE_TEST(frames_of_both_kinds_follow_on),
        CORE_TEST(a_running_thread_is_found_from_its_registers),
        CORE_TEST(a_dead_slot_is_stale_once_a_frame_was_decompiled),
        CORE_TEST(a_broken_chain_of_monitor_records_is_not_whole),
        CORE_TEST(monitors_of_an_unmounted_thread_are_followed),
        CORE_TEST(damage_ends_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
