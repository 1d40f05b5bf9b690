#include "openj9/compiler.h"

#include "openj9/jit.h"

#include <signal.h>

/* Nothing is mapped this low, so an access there went through null. */
enum { NULL_REGION_SIZE = 64 << 10 };

bool j9_compiling(struct vm *vm, const struct vm_thread *thread, struct vm_compilation *compilation)
{
    struct j9 *j9 = j9_of(vm);
    addr_t address = j9_word(j9, thread->address, j9->layout.thread_compiling);
    const struct j9_method *method = address ? j9_method_at(j9, address) : NULL;
    if (method)
        *compilation = (struct vm_compilation){.method = &method->java, .osr_bci = NO_BCI};
    return method;
}

/* The VM makes an exception of any fault in compiled code, but it meant only these. */
bool j9_expects_fault(struct vm *vm, const struct os_thread *thread)
{
    const struct os_signal *signal = &thread->signal;
    bool is_null_check =
        signal->number == SIGSEGV && signal->has_address && signal->address < NULL_REGION_SIZE;
    return (is_null_check || signal->number == SIGFPE) &&
           jit_body_at(j9_of(vm), register_get(&thread->registers, vm->arch->pc));
}
