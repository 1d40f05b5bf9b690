#include "analysis/crash/machinery.h"

#include "base/runtime_code.h"
#include "base/text.h"

enum { SEARCHED_FRAMES = 64 };

struct frame_names native_frame_names(struct vm *vm, const struct frame *frame)
{
    if (frame->is_logged)
        return (struct frame_names){frame->logged->module, frame->logged->function};
    struct native_symbol symbol = {0};
    addr_t pc = frame_lookup_pc(frame);
    const struct module *module =
        frame->kind == FRAME_NATIVE ? native_module_at(vm->native, pc) : NULL;
    if (module)
        native_symbol_at(vm->native, pc, &symbol);
    return (struct frame_names){module ? module->name : NULL, symbol.name};
}

size_t count_native_frames(const struct crash *crash)
{
    const struct frame *frames = crash_frame(crash);
    size_t all = frames ? crash->thread->frames.count - crash->first_frame : 0, count = 0;
    while (count < min_u64(all, SEARCHED_FRAMES) && !frames[count].method)
        count++;
    return count;
}

size_t count_machinery(struct vm *vm, const struct crash *crash)
{
    size_t most = crash->kind == CRASH_ABORT ? count_native_frames(crash) : 0;
    for (size_t i = 0; i < most; i++) {
        struct frame_names names = native_frame_names(vm, crash_frame(crash) + i);
        if (!is_runtime_code(names.module, names.function))
            return i;
    }
    return most;
}

bool is_under_function(struct vm *vm, const struct crash *crash, const char *words)
{
    for (size_t i = count_native_frames(crash); i-- > 0;)
        if (strstr(native_frame_names(vm, crash_frame(crash) + i).function ?: "", words))
            return true;
    return false;
}
