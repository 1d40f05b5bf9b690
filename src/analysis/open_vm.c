#include "analysis/open_vm.h"

#include "analysis/redacted_vm.h"
#include "base/text.h"
#include "hotspot/hotspot.h"
#include "openj9/openj9.h"

static struct vm *(*const back_ends[])(struct target *, struct native *, struct error *) = {
    openj9_open,
    hotspot_open,
};

bool is_vm_library(const char *path)
{
    return starts_with(file_name_of(path), "libjvm.so");
}

static void explain_absence(struct target *target, struct native *native, struct error *error)
{
    const struct target_facts *facts = target_facts(target);
    const struct module *libjvm = native_find_module(native, "libjvm.so*", NULL);
    struct missing_file missing =
        libjvm ? module_missing_file(native, libjvm) : (struct missing_file){0};
    if (missing.problem && !facts->live)
        fail(error, ERROR_UNREADABLE, "%s has a JVM, but %s; %s", facts->name, missing.problem,
             missing.remedy);
    else if (libjvm && !facts->live)
        fail(error, ERROR_UNREADABLE,
             "%s has a JVM, but %s is missing or is not the one that ran; give that library's "
             "folder with --lib-path, or a copy of its machine's files with --sysroot",
             facts->name, libjvm->path);
    else if (libjvm || native_find_module(native, "libjli.so*", NULL))
        fail(error, ERROR_NO_JVM, "%s has no JVM yet: the launcher has not loaded one%s",
             facts->name, facts->live ? "; try again in a moment" : "; see its error output");
    else
        fail(error, ERROR_NO_JVM, "%s has no JVM; give the %s of a Java program%s", facts->name,
             facts->live ? "pid" : "core",
             facts->live ? ", which `pgrep -a java` lists even in containers" : "");
}

struct vm *open_vm(struct target *target, struct native *native, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(back_ends); i++) {
        struct vm *vm = back_ends[i](target, native, error);
        if (vm && target_is_redacted(target))
            redact_operations(vm);
        if (vm || error->code != ERROR_NO_JVM)
            return vm;
    }
    explain_absence(target, native, error);
    return NULL;
}
