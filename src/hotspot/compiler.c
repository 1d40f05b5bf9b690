#include "hotspot/compiler.h"

#include "hotspot/flags.h"
#include "hotspot/methods.h"

enum { HIGHEST_C1_LEVEL = 3 };

const char *tier_name(struct hotspot *hs, uint64_t level)
{
    if (level <= HIGHEST_C1_LEVEL)
        return "C1";
    return flag_number(hs, "UseJVMCICompiler") ? "JVMCI" : "C2";
}

bool hotspot_compiling(struct vm *vm, const struct vm_thread *thread,
                       struct vm_compilation *compilation)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    /* Other threads end before this field. A compilation's is a variable on its thread's stack. */
    addr_t env = read_field(&reader, thread->address, layout->compiler_thread_env);
    if (!range_holds(thread->stack, env))
        return false;
    addr_t task = read_field(&reader, env, layout->env_task);
    *compilation = (struct vm_compilation){
        .method = hotspot_method_at(vm, read_field(&reader, task, layout->task_method)),
        .tier = tier_name(hs, read_field(&reader, task, layout->task_level)),
        .osr_bci = (int32_t)read_field(&reader, task, layout->task_osr_bci)};
    return compilation->method && !reader.failed;
}
