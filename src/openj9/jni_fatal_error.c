/*
 * JNI's FatalError prints its message and shuts the VM down, and records nothing. The only sign of
 * it is a thread that is inside that function.
 */
#include "openj9/layout/ras.h"

enum {
    FATAL_ERROR_INDEX = 18, /* in the table of functions, by the JNI specification */
    MAX_SHUTDOWN_FRAMES = 32,
};

static bool is_inside(struct vm *vm, struct registers registers, struct range function)
{
    for (int depth = 0; depth < MAX_SHUTDOWN_FRAMES; depth++) {
        if (native_step(vm->native, &registers, depth == 0) != NATIVE_STEP_CALLER)
            break;
        if (range_holds(function, register_get(&registers, vm->cpu->pc) - 1))
            return true;
    }
    return false;
}

/* -Xcheck:jni puts its own table in place, but reports through the VM's. */
static addr_t plain_functions(struct j9 *j9)
{
    struct native *native = j9->vm.native;
    struct module *library = native_find_module(native, "libj9jnichk*", NULL)
                                 ? native_find_module(native, "libj9vm[0-9]*", NULL)
                                 : NULL;
    return (library ? module_symbol(native, library, "EsJNIFunctions") : 0)
               ?: j9_word(j9, j9->java_vm, j9->layout.vm_jni_functions);
}

bool j9_find_jni_fatal_error(struct j9 *j9, struct vm_fatal_error *fatal)
{
    struct vm *vm = &j9->vm;
    addr_t table = plain_functions(j9);
    addr_t entry = j9_word(j9, table, (uint64_t)FATAL_ERROR_INDEX * WORD_SIZE);
    struct range function;
    if (!native_function_at(vm->native, entry, &function))
        return false;
    LIST_EACH (thread, &target_facts(vm->target)->threads) {
        if (!is_inside(vm, thread->registers, function))
            continue;
        *fatal = (struct vm_fatal_error){
            .tid = thread->inner_tid,
            .message = "native code called FatalError; its text is in the JVM's standard error",
            .reporter = function};
        return true;
    }
    return false;
}
