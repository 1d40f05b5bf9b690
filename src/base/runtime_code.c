#include "base/runtime_code.h"

#include "base/text.h"

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

bool is_loader(const char *module)
{
    return module && starts_with(module, "ld-");
}

bool is_runtime_code(const char *module, const char *function)
{
    static const char *const modules[] = {"libc.",     "libc-",      "libpthread", "libstdc++.",
                                          "libgcc_s.", "libc++abi.", "libc++.",    "libstd-"};
    /* These are linked into the program's own library. */
    static const char *const functions[] = {
        "std::",          "<std::",           "core::",    "<core::",
        "alloc::",        "<alloc::",         "__rustc::", "<usize as core::",
        "__rust_",        "rust_panic",       "rust_oom",  "rust_begin_unwind",
        "__rg_oom",       "__rdl_oom",        "__cxa_",    "panic_abort::",
        "__gnu_cxx::",    "__cxxabiv1::",     "_Unwind_",  "__gxx_personality_",
        "panic_unwind::", "__clang_call_term"};
    return is_loader(module) || starts_with_any(module, modules, COUNT_OF(modules)) ||
           starts_with_any(function, functions, COUNT_OF(functions));
}

bool is_jdk_library(const char *module)
{
    static const char *const names[] = {"libjvm.", "jvm.dll", "libjava.", "java.",    "libjli.",
                                        "libnio.", "libnet.", "libzip.",  "libjsig.", "libjimage.",
                                        "libj9",   "libomr",  "libjclse"};
    return module && (equals(module, "java") || starts_with_any(module, names, COUNT_OF(names)));
}

bool is_jdk_class(const char *name)
{
    /* Not all of com.ibm, which has application servers too. */
    static const char *const packages[] = {
        "java.",        "javax.",        "jdk.",          "sun.",
        "com.sun.",     "openj9.",       "com.ibm.java.", "com.ibm.jit.",
        "com.ibm.jvm.", "com.ibm.lang.", "com.ibm.oti.",  "com.ibm.tools.attach."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (starts_with(name, packages[i]))
            return true;
    return false;
}
