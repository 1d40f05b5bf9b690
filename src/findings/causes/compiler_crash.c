/* A compiler thread failed. Leaving its method to the interpreter is the usual way around that. */
#include "findings/causes/cause.h"

static const struct java_method *compiled_method(struct vm *vm, const struct thread *thread)
{
    struct vm_compilation compilation;
    bool found = thread && thread->vm_thread && !thread->is_virtual && !vm->lost &&
                 !target_facts(vm->target)->redaction &&
                 vm->ops->code.compiling(vm, thread->vm_thread, &compilation);
    return found ? compilation.method : NULL;
}

struct finding *explain_compiler_crash(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    const struct java_method *method = inquiry->log ? NULL : compiled_method(vm, crash->thread);
    const char *name = method
                           ? arena_format(&vm->arena, "%s::%s", method->holder->name, method->name)
                       : inquiry->log ? inquiry->log->compiled
                                      : NULL;
    if (!name)
        return NULL;
    struct finding *finding = add_finding(inquiry, "compiler-crash", PROBLEM, true,
                                          "The JIT compiler crashed while it compiled %s", name);
    add_evidence(inquiry, finding, "to get around it: %s%s",
                 method ? "" : "-XX:CompileCommand=exclude,",
                 method ? vm->ops->code.exclusion(vm, method) : name);
    return finding;
}
