#include "cpu/trace.h"
#include "cpu/x86_64/x86_64.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { CODE = 0x1000, STACK = 0x8000, STACK_WORDS = 16, CALLER = 0x5555, CALLER_FP = 0x7777 };

struct machine {
    uint8_t code[64];
    uint64_t stack[STACK_WORDS];
    struct registers at_return;
};

static bool read_memory(void *memory, addr_t address, void *buffer, size_t size)
{
    const struct machine *machine = memory;
    if (address >= CODE && address + size <= CODE + sizeof machine->code)
        return memcpy(buffer, machine->code + (address - CODE), size);
    if (address >= STACK && address + size <= STACK + sizeof machine->stack)
        return memcpy(buffer, (const uint8_t *)machine->stack + (address - STACK), size);
    return false;
}

static enum trace_verdict stop_at_return(void *visitor, enum trace_event event,
                                         const struct trace *trace)
{
    ((struct machine *)visitor)->at_return = *trace_registers(trace);
    return event == TRACE_RETURN ? TRACE_DONE : TRACE_GO_ON;
}

static bool trace_at(struct machine *machine, size_t offset, size_t sp_word, uint64_t fp)
{
    struct registers start = {0};
    register_set(&start, X86_RIP, CODE + offset);
    register_set(&start, X86_RSP, STACK + sp_word * WORD_SIZE);
    register_set(&start, X86_RBP, fp);
    register_set(&start, X86_RAX, 1);
    struct trace_plan plan = {&cpu_x86_64, {CODE, CODE + 48}, machine,
                              read_memory, machine,           .visit = stop_at_return};
    return trace_from(&plan, &start);
}

static void assert_returns_to_caller(const struct machine *machine, size_t return_word)
{
    assert_int_equal(register_get(&machine->at_return, X86_RIP), CALLER);
    assert_int_equal(register_get(&machine->at_return, X86_RBP), CALLER_FP);
    assert_int_equal(register_get(&machine->at_return, X86_RSP),
                     STACK + (return_word + 1) * WORD_SIZE);
}

static void each_instruction_of_a_function_leads_to_its_caller(void **state UNUSED)
{
    /* push rbp; mov rbp, rsp; and rsp, -32; call +0x100; leave; ret */
    struct machine machine = {
        .code = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xe4, 0xe0, 0xe8, 0, 1, 0, 0, 0xc9, 0xc3},
        .stack = {[11] = CALLER}};
    assert_true(trace_at(&machine, 0, 11, CALLER_FP));
    assert_returns_to_caller(&machine, 11);
    assert_int_equal(machine.stack[10], 0); /* the push went to the shadow */
    assert_false(register_known(&machine.at_return, X86_RAX));

    machine.stack[10] = CALLER_FP;
    const struct {
        size_t offset, sp_word;
        uint64_t fp;
    } stops[] = {{1, 10, CALLER_FP}, {4, 10, STACK + 80}, {8, 8, STACK + 80}, {14, 11, CALLER_FP}};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        assert_true(trace_at(&machine, stops[i].offset, stops[i].sp_word, stops[i].fp));
        assert_returns_to_caller(&machine, 11);
    }
}

static void a_branch_gets_past_a_dead_end(void **state UNUSED)
{
    /* je +2; push rax; hlt; add rsp, 16; ret */
    struct machine machine = {.code = {0x74, 2, 0x50, 0xf4, 0x48, 0x83, 0xc4, 16, 0xc3},
                              .stack = {[6] = CALLER}};
    assert_true(trace_at(&machine, 0, 4, CALLER_FP));
    assert_returns_to_caller(&machine, 6);
}

static void a_loop_with_no_exit_ends_the_trace(void **state UNUSED)
{
    struct machine machine = {.code = {0x50, 0xeb, 0xfd}}; /* push rax; jmp back */
    assert_false(trace_at(&machine, 0, 8, CALLER_FP));
}

static void an_unknown_sp_gives_no_return_address(void **state UNUSED)
{
    struct machine machine = {.code = {0x48, 0x29, 0xdc, 0xc3}, /* sub rsp, rbx; ret */
                              .stack = {[4] = CALLER}};
    assert_true(trace_at(&machine, 0, 4, CALLER_FP));
    assert_false(register_known(&machine.at_return, X86_RIP));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_of_a_function_leads_to_its_caller),
        cmocka_unit_test(a_branch_gets_past_a_dead_end),
        cmocka_unit_test(a_loop_with_no_exit_ends_the_trace),
        cmocka_unit_test(an_unknown_sp_gives_no_return_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
