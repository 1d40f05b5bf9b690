/* To write over a loaded library drops all of its pages, with what the loader had put there. */
#include "analysis/crash/machinery.h"
#include "base/runtime_code.h"
#include "base/text.h"
#include "findings/causes/cause.h"
#include "native/module.h"

#include <signal.h>

/* A page of a library is missing only while a new file is half written. */
static const char *cut_library(const struct inquiry *inquiry, const struct crash *crash)
{
    const char *path = missing_page(inquiry, crash).path;
    if (!path)
        return NULL;
    if (inquiry->log)
        return ends_with(path, ".so") || strstr(file_name_of(path), ".so.") ? path : NULL;
    return native_module_at(inquiry->vm->native, crash->signal.address) ? path : NULL;
}

/* The loader reads every library's tables when it looks for a symbol. */
static bool was_using(struct vm *vm, const struct crash *crash, const struct module *library)
{
    for (size_t i = 0; i < count_native_frames(crash); i++) {
        const struct module *module =
            native_module_at(vm->native, frame_lookup_pc(crash_frame(crash) + i));
        if (module == library || (module && !i && is_loader(module->name)))
            return true;
    }
    return false;
}

struct finding *explain_overwritten_library(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    if (crash->kind != CRASH_FAULT)
        return NULL;
    const char *path = cut_library(inquiry, crash);
    bool certain = path;
    LIST_EACH (module, native_modules(vm->native)) {
        if (!certain && !inquiry->log && module_is_overwritten(vm->native, *module)) {
            path = (*module)->path;
            certain = was_using(vm, crash, *module);
        }
    }
    if (!path)
        return NULL;
    struct finding *finding = add_finding(inquiry, "library-overwritten", PROBLEM, certain,
                                          "A library was overwritten while it was loaded: %s",
                                          inquiry->vm->withholds_data ? file_name_of(path) : path);
    if (!certain)
        add_evidence(inquiry, finding, "but the crashed thread was not in its code");
    add_evidence(inquiry, finding,
                 "replace a library with `mv` or `install`, not `cp`; let each JVM unpack its own "
                 "under a name of its own");
    return finding;
}
