/*
 * stepper PID TID: single-steps one thread of a JVM until it ends, and unwinds it at each
 * instruction of generated code or of OpenJ9's glue, and at some of the others. Prints each
 * distinct stack as JSON.
 */
#include "analysis/open_vm.h"
#include "analysis/stack/unwind.h"
#include "base/text.h"
#include "target/backend.h"

#include <elf.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { NATIVE_SAMPLING_INTERVAL = 509, MAX_STEPS = 5000000 };

struct stepper {
    struct vm *vm;
    int tid;
    const struct vm_thread *thread;
    bool left_generated_code; /* since the last moment began, so that code may have changed */
    struct arena arena;
    struct map places, stacks;
};

static json_t *describe_frame(const struct frame *frame)
{
    const struct java_method *method = frame->method;
    if (!method)
        return json_pack("{ss ss*}", "kind", frame->kind == FRAME_STUB ? "stub" : "native",
                         "function", frame->stub_name);
    return json_pack(
        "{ss ss ss ss si sb sb}", "kind", frame->kind == FRAME_INLINED ? "inlined" : "java",
        "class", method->holder->name, "method", method->name, "descriptor", method->descriptor,
        "bci", frame->bci, "hidden", method->hidden, "approximate", frame->approximate);
}

static void print_if_new(struct stepper *stepper, const struct walk *walk, addr_t pc)
{
    json_t *frames = json_array();
    LIST_EACH (frame, &walk->frames)
        json_array_append_new(frames, describe_frame(frame));
    json_t *stack =
        json_pack("{so ss*}", "frames", frames, "stopped_because", walk->stopped_because);
    char *text = json_dumps(stack, JSON_COMPACT);
    uint64_t key = hash_text(0, text);
    if (!map_get(&stepper->stacks, key))
        printf("{\"pc\":\"" ADDR_FORMAT "\",%s\n", pc, text + 1);
    map_put(&stepper->arena, &stepper->stacks, key, stepper);
    free(text);
    json_decref(stack);
}

static void begin_moment(struct stepper *stepper)
{
    vm_begin(stepper->vm);
    vm_thread_list threads = {0};
    stepper->vm->ops->stacks.threads(stepper->vm, &threads);
    stepper->thread = NULL;
    LIST_EACH (thread, &threads)
        if (thread->tid == stepper->tid)
            stepper->thread = thread;
    stepper->left_generated_code = false;
}

static void unwind_here(struct stepper *stepper, const struct registers *registers)
{
    SCRATCH_ARENA(scratch);
    struct vm *vm = stepper->vm;
    page_cache_clear(vm->target);
    if (stepper->left_generated_code)
        begin_moment(stepper);
    struct walk walk = {.cpu = vm->cpu,
                        .arena = &scratch,
                        .scratch = &scratch,
                        .thread = stepper->thread,
                        .registers = *registers,
                        .interrupted = true};
    unwind(vm, &walk);
    print_if_new(stepper, &walk, register_get(registers, vm->cpu->pc));
}

static bool is_openj9_glue(struct stepper *stepper, addr_t pc)
{
    return starts_with(native_module_at(stepper->vm->native, pc)->name, "libj9jit");
}

static void visit(struct stepper *stepper, size_t step)
{
    const struct cpu *cpu = stepper->vm->cpu;
    struct user_regs_struct set;
    struct registers registers = {0};
    addr_t thread_pointer;
    if (ptrace(PTRACE_GETREGSET, stepper->tid, NT_PRSTATUS, &(struct iovec){&set, sizeof set}))
        return;
    cpu->load_general_set(&set, &registers, &thread_pointer);
    addr_t pc = register_get(&registers, cpu->pc), sp = register_get(&registers, cpu->sp);
    uint64_t place = pc ^ sp << 40;
    bool native = native_module_at(stepper->vm->native, pc);
    stepper->left_generated_code |= native;
    bool skipped = native && step % NATIVE_SAMPLING_INTERVAL && !is_openj9_glue(stepper, pc);
    if (skipped || map_get(&stepper->places, place))
        return;
    map_put(&stepper->arena, &stepper->places, place, stepper);
    unwind_here(stepper, &registers);
}

static bool step_to_the_end(struct stepper *stepper)
{
    int status = 0;
    for (size_t step = 0; step < MAX_STEPS; step++) {
        if (waitpid(stepper->tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
            return WIFEXITED(status);
        if (!step)
            fputs("attached\n", stderr);
        visit(stepper, step);
        long signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
        ptrace(PTRACE_SINGLESTEP, stepper->tid, NULL, signal);
    }
    return false;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    struct search_paths paths = {0};
    struct warnings warnings = {0};
    struct error error;
    struct target *target =
        target_open_process((int)strtol(arguments[1], NULL, 10), &paths, &warnings, &error);
    struct native *native = target ? native_open(target) : NULL;
    struct stepper stepper = {.vm = target ? open_vm(target, native, &error) : NULL,
                              .tid = (int)strtol(arguments[2], NULL, 10)};
    if (!stepper.vm) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    bool ended = !ptrace(PTRACE_SEIZE, stepper.tid, NULL, NULL) &&
                 !ptrace(PTRACE_INTERRUPT, stepper.tid, NULL, NULL) && step_to_the_end(&stepper);
    printf("{\"places\":%zu}\n", stepper.places.count);
    arena_clear(&stepper.arena);
    vm_close(stepper.vm);
    native_close(native);
    target_close(target);
    arena_clear(&warnings.arena);
    return !ended;
}
