#include "base/text.h"
#include "child.h"
#include "cpu/x86_64/x86_64.h"
#include "native/elf/symbol_table.h"
#include "native/native.h"
#include "native/unwind/expression.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cmocka.h>

enum { READY, CALL_LINE };
enum { SAVED_RBX = 0x1111, SCRATCH_R10 = 0x2222 };

static atomic_ulong *words;

/* Sets two registers and traps, so the values in the interrupted frame are known. */
void trap_with_known_registers(void);
__asm__(".text\n"
        ".type trap_with_known_registers, @function\n"
        "trap_with_known_registers: .cfi_startproc\n"
        "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset rbx, -16\n"
        "mov $0x1111, %ebx; mov $0x2222, %r10d\n"
        "ud2\n"
        ".cfi_endproc\n"
        ".size trap_with_known_registers, . - trap_with_known_registers\n"
        "int3\n");

static void sleep_in_handler(UNUSED int signal)
{
    for (words[READY] = 1;;)
        pause();
}

static inline __attribute__((always_inline)) void inlined_call(void)
{
    trap_with_known_registers();
    words[READY] = 0;
}

static void run_into_handler(struct child *child)
{
    words = child->words;
    signal(SIGILL, sleep_in_handler);
    words[CALL_LINE] = __LINE__ + 1;
    inlined_call();
}

static struct native *pause_in_handler(struct child *child)
{
    child_start(child, run_into_handler);
    await_state(child->pid, 'S');
    assert_true(target_pause(child->target, 0, &child->error));
    return native_open(child->target);
}

static const char *name_at(struct native *native, addr_t address)
{
    struct native_symbol symbol;
    return native_symbol_at(native, address, &symbol) ? symbol.name : "";
}

static void steps_through_a_signal_frame_to_the_start(void **state)
{
    struct child *child = *state;
    struct native *native = pause_in_handler(child);
    struct registers registers = target_facts(child->target)->threads.items[0].registers;
    const uint64_t *pc = &registers.value[X86_RIP];

    enum native_step step = native_step(native, &registers, true);
    while (step == NATIVE_STEP_CALLER) {
        assert_false(register_known(&registers, X86_RAX));
        step = native_step(native, &registers, false);
    }
    assert_int_equal(step, NATIVE_STEP_SIGNAL);
    assert_string_equal(name_at(native, *pc), "trap_with_known_registers");
    assert_int_equal(register_get(&registers, X86_RBX), SAVED_RBX);
    assert_int_equal(register_get(&registers, X86_R10), SCRATCH_R10);

    assert_int_equal(native_step(native, &registers, true), NATIVE_STEP_CALLER);
    assert_string_equal(name_at(native, *pc - 1), "run_into_handler");
    assert_int_not_equal(register_get(&registers, X86_RBX), SAVED_RBX);
    assert_false(register_known(&registers, X86_R10));
    assert_true(register_known(&registers, X86_R12));
    struct source_line line;
    assert_true(native_line_at(native, *pc - 1, &line));
    assert_true(ends_with(line.file, "test_native.c"));
    assert_int_equal(line.line, child->words[CALL_LINE]);

    while ((step = native_step(native, &registers, false)) == NATIVE_STEP_CALLER)
        continue;
    assert_int_equal(step, NATIVE_STEP_OUTERMOST);
    assert_string_equal(name_at(native, *pc - 1), "_start");
    native_close(native);
}

static void a_step_that_fails_changes_nothing(void **state)
{
    struct native *native = pause_in_handler(*state);
    struct registers registers = {0};
    register_set(&registers, X86_RIP, (uintptr_t)trap_with_known_registers);
    assert_int_equal(native_step(native, &registers, true), NATIVE_STEP_FAILED);
    register_set(&registers, X86_RSP, WORD_SIZE);
    struct registers before = registers;
    assert_int_equal(native_step(native, &registers, true), NATIVE_STEP_FAILED);
    assert_memory_equal(&registers, &before, sizeof before);
    register_set(&registers, X86_RIP, 1);
    assert_int_equal(native_step(native, &registers, true), NATIVE_STEP_NO_RULE);
    native_close(native);
}

static void symbols_agree_with_the_loader(void **state)
{
    struct native *native = pause_in_handler(*state);
    addr_t start = (uintptr_t)trap_with_known_registers;
    struct native_symbol symbol;
    struct range function;
    assert_true(native_symbol_at(native, start + 1, &symbol));
    assert_true(native_function_at(native, start + 1, &function));
    assert_memory_equal(&function, &symbol.range, sizeof function);
    assert_true(native_symbol_extent(native, start + 1, &symbol.range));
    assert_memory_equal(&function, &symbol.range, sizeof function);
    assert_string_equal(name_at(native, function.end), "");
    assert_int_equal(
        module_symbol(native, native_module_at(native, start), "trap_with_known_registers"), start);
    assert_ptr_equal(native_module_at(native, (uintptr_t)&words), native_module_at(native, start));

    addr_t exported = (uintptr_t)dlsym(RTLD_DEFAULT, "gettid");
    struct module *libc = native_module_at(native, exported);
    assert_int_equal(module_export(native, libc, "gettid"), exported);
    assert_int_equal(module_export(native, libc, "no_such_symbol"), 0);

    /* It has no file, so its image is rebuilt from the target's pages. */
    struct module *vdso = native_module_at(native, getauxval(AT_SYSINFO_EHDR));
    addr_t clock = module_export(native, vdso, "__vdso_clock_gettime");
    assert_null(module_file(native, vdso));
    assert_string_equal(name_at(native, clock), "clock_gettime");
    assert_true(native_function_at(native, clock, &function));
    native_close(native);
}

static const char *table_name_at(struct arena *arena, struct symbol_table *table, addr_t address)
{
    const Elf64_Sym *symbol = symbol_at(arena, table, address);
    return symbol ? symbol_name(table, symbol) : "";
}

static void the_index_finds_long_symbols_and_public_aliases(UNUSED void **state)
{
    SCRATCH_ARENA(scratch);
    static const char names[] = "\0__wait\0wait\0long\0inner";
    const unsigned char function = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    const Elf64_Sym symbols[] = {
        {0},
        {8, function, 0, 1, 0x3ff0, 0x20},
        {1, function, 0, 1, 0x3ff0, 0x20},
        {13, function, 0, 1, 0x10000, 0x50000},
        {18, function, 0, 1, 0x20000, 0x10},
    };
    struct symbol_table table = {
        .symbols = symbols, .count = COUNT_OF(symbols), .names = names, .names_size = sizeof names};
    assert_string_equal(table_name_at(&scratch, &table, 0x3fef), "");
    assert_string_equal(table_name_at(&scratch, &table, 0x400f), "wait");
    assert_string_equal(table_name_at(&scratch, &table, 0x4010), "");
    assert_string_equal(table_name_at(&scratch, &table, 0x2000f), "inner");
    assert_string_equal(table_name_at(&scratch, &table, 0x5ffff), "long");
}

static void the_rule_of_a_plt_entry_depends_on_the_pc(UNUSED void **state)
{
    const Dwarf_Op rule[] = {
        {DW_OP_breg7, .number = 8}, {.atom = DW_OP_breg16}, {.atom = DW_OP_lit15},
        {.atom = DW_OP_and},        {.atom = DW_OP_lit11},  {.atom = DW_OP_ge},
        {.atom = DW_OP_lit3},       {.atom = DW_OP_shl},    {.atom = DW_OP_plus},
    };
    struct registers registers = {0};
    struct expression_frame frame = {.cpu = &cpu_x86_64, .registers = &registers};
    uint64_t cfa;
    register_set(&registers, X86_RSP, 0x1000);
    assert_false(evaluate_dwarf(&frame, (struct expression){rule, COUNT_OF(rule)}, &cfa));
    for (unsigned offset = 0; offset < 16; offset++) {
        register_set(&registers, X86_RIP, 0x4020 + offset);
        assert_true(evaluate_dwarf(&frame, (struct expression){rule, COUNT_OF(rule)}, &cfa));
        assert_int_equal(cfa, offset < 11 ? 0x1008 : 0x1010);
    }
    assert_false(evaluate_dwarf(&frame, (struct expression){rule + 2, 2}, &cfa));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHILD_TEST(steps_through_a_signal_frame_to_the_start),
        CHILD_TEST(a_step_that_fails_changes_nothing),
        CHILD_TEST(symbols_agree_with_the_loader),
        cmocka_unit_test(the_index_finds_long_symbols_and_public_aliases),
        cmocka_unit_test(the_rule_of_a_plt_entry_depends_on_the_pc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
