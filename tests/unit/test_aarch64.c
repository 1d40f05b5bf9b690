#include "cpu/aarch64/operation.h"
#include "cpu/trace.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { CODE = 0x1000, STACK = 0x8000, STACK_WORDS = 32, CALLER = 0x5554, CALLER_FP = 0x7770 };

static const addr_t signature = UINT64_C(0x35) << 48;

struct machine {
    uint32_t code[16];
    uint64_t stack[STACK_WORDS];
    enum trace_event event;
    struct registers at_end;
};

static bool read_memory(void *memory, addr_t address, void *buffer, size_t size)
{
    const struct machine *machine = memory;
    if (address >= CODE && address + size <= CODE + sizeof machine->code)
        return memcpy(buffer, (const uint8_t *)machine->code + (address - CODE), size);
    if (address >= STACK && address + size <= STACK + sizeof machine->stack)
        return memcpy(buffer, (const uint8_t *)machine->stack + (address - STACK), size);
    return false;
}

static enum trace_verdict stop_at_exit(void *visitor, enum trace_event event,
                                       const struct trace *trace)
{
    struct machine *machine = visitor;
    machine->at_end = *trace_registers(trace);
    machine->event = event;
    return event == TRACE_NEXT ? TRACE_GO_ON : TRACE_DONE;
}

static void trace_at(struct machine *machine, size_t index, size_t sp_word, addr_t fp, addr_t link)
{
    struct registers start = {0};
    register_set(&start, A64_PC, CODE + index * A64_INSTRUCTION_SIZE);
    register_set(&start, A64_SP, STACK + sp_word * WORD_SIZE);
    register_set(&start, A64_FP, fp);
    register_set(&start, A64_LR, link);
    struct trace_plan plan = {&cpu_aarch64,
                              {CODE, CODE + 48},
                              machine,
                              read_memory,
                              machine,
                              stop_at_exit,
                              .signature_bits = UINT64_MAX << 48};
    assert_true(trace_from(&plan, &start));
}

static void assert_returns(const struct machine *machine, size_t sp_word)
{
    assert_int_equal(machine->event, TRACE_RETURN);
    assert_int_equal(register_get(&machine->at_end, A64_PC), CALLER);
    assert_int_equal(register_get(&machine->at_end, A64_FP), CALLER_FP);
    assert_int_equal(register_get(&machine->at_end, A64_SP), STACK + sp_word * WORD_SIZE);
}

static void each_instruction_of_a_signing_function_leads_to_its_caller(void **state UNUSED)
{
    /* paciasp; stp x29, x30, [sp, #-32]!; mov x29, sp; bl; ldp x29, x30, [sp], #32; autiasp; ret */
    struct machine machine = {.code = {0xd503233f, 0xa9be7bfd, 0x910003fd, 0x94000100, 0xa8c27bfd,
                                       0xd50323bf, 0xd65f03c0}};
    trace_at(&machine, 0, 12, CALLER_FP, CALLER);
    assert_returns(&machine, 12);
    machine.stack[8] = CALLER_FP;
    machine.stack[9] = CALLER | signature;
    for (size_t index = 2; index <= 4; index++) {
        trace_at(&machine, index, 8, STACK, 0xbad0);
        assert_returns(&machine, 12);
    }
    trace_at(&machine, 5, 12, CALLER_FP, CALLER | signature);
    assert_returns(&machine, 12);
}

static void saving_vectors_moves_sp(void **state UNUSED)
{
    /* orr x8, xzr, #-32; twice st1 {v0.1d-v3.1d}, [sp], x8; ld1 {v0.1d-v3.1d}, [sp], #32; ret */
    struct machine machine = {.code = {0xb27bebe8, 0x0c882fe0, 0x0c882fe0, 0x0cdf2fe0, 0xd65f03c0}};
    trace_at(&machine, 0, 12, CALLER_FP, CALLER);
    assert_returns(&machine, 8);
}

static void a_jump_through_a_register_is_told_by_what_set_it(void **state UNUSED)
{
    const uint32_t br_x9 = 0xd61f0120;
    const struct {
        uint32_t first, second;
        enum trace_event event;
    } jumps[] = {
        {0xd503201f, 0xf8695aa9, TRACE_TABLE_JUMP},    /* ldr x9, [x21, w9, uxtw #3] */
        {0xd503201f, 0xf9402189, TRACE_INDIRECT_JUMP}, /* ldr x9, [x12, #64] */
        {0xb0000009, 0x91004129, TRACE_JUMP_OUT},      /* adrp x9; add x9, x9, #16 */
    };
    for (size_t i = 0; i < COUNT_OF(jumps); i++) {
        struct machine machine = {.code = {jumps[i].first, jumps[i].second, br_x9}};
        trace_at(&machine, 0, 0, 0, 0);
        assert_int_equal(machine.event, jumps[i].event);
    }
}

static struct instruction decoded(const uint32_t *words, size_t count)
{
    struct instruction instruction;
    assert_true(a64_decode((const uint8_t *)words, count * sizeof *words, CODE, &instruction));
    assert_null(a64_spell((const uint8_t *)words, &instruction));
    return instruction;
}

static void addresses_are_joined(void **state UNUSED)
{
    /* mov x12, #0x1234; movk x12, #0x5678, lsl #16; movk x12, #0xffff, lsl #32 */
    const uint32_t wide[] = {0xd282468c, 0xf2aacf0c, 0xf2dfffec};
    assert_int_equal(decoded(wide, 3).immediate, 0xffff56781234);
    assert_true(decoded(wide, 3).full_width);
    assert_false(decoded(wide, 2).full_width);
    assert_int_equal(decoded(wide, 1).immediate, 0);

    /* adrp x1, 0x2000; mov x2, x19; add x1, x1, #0x10. Then with mov x1, x19 in between. */
    assert_int_equal(decoded((uint32_t[]){0xb0000001, 0xaa1303e2, 0x91004021}, 3).memory, 0x2010);
    assert_int_equal(decoded((uint32_t[]){0xb0000001, 0xaa1303e1, 0x91004021}, 3).memory, 0);
}

static void a_word_that_is_refused_is_shown_as_one(void **state UNUSED)
{
    assert_string_equal(decoded((uint32_t[]){0xd65f03c0}, 1).text, "ret");
    assert_string_equal(decoded((uint32_t[]){0x02000000}, 1).text, ".inst 0x02000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_of_a_signing_function_leads_to_its_caller),
        cmocka_unit_test(saving_vectors_moves_sp),
        cmocka_unit_test(a_jump_through_a_register_is_told_by_what_set_it),
        cmocka_unit_test(addresses_are_joined),
        cmocka_unit_test(a_word_that_is_refused_is_shown_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
