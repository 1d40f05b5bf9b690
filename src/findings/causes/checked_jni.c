/* The VM ended the process because a check of -Xcheck:jni failed. */
#include "analysis/crash/machinery.h"
#include "base/text.h"
#include "findings/causes/cause.h"

static bool checks_jni(struct vm *vm)
{
    flag_list flags = {0};
    vm->ops->flags(vm, &flags);
    LIST_EACH (flag, &flags)
        if (equals(flag->name, "CheckJNICalls"))
            return equals(flag->value, "true");
    return false;
}

struct finding *explain_checked_jni(struct inquiry *inquiry, const struct crash *crash)
{
    static const char prefix[] = "FATAL ERROR in native method: ";
    struct vm *vm = inquiry->vm;
    if (inquiry->log || crash->kind != CRASH_VM_ERROR || crash->source)
        return NULL;
    /* The program's own call of FatalError ends the same way. Only the VM's names tell. */
    if (is_under_function(vm, crash, "jni_FatalError"))
        return NULL;
    bool certain = is_under_function(vm, crash, "checked_jni_") ||
                   is_under_function(vm, crash, "ReportJNIFatalError") ||
                   is_under_function(vm, crash, "jniCheck");
    const char *message = crash->message ?: "";
    bool has_text = starts_with(message, prefix);
    if (!certain && !(has_text && checks_jni(vm)))
        return NULL;
    struct finding *finding = add_finding(
        inquiry, "jni-misuse", PROBLEM, certain,
        "Native code broke a rule of JNI, and -Xcheck:jni ended the JVM%s%s", has_text ? ": " : "",
        has_text ? unless_withheld(vm, message + strlen(prefix)) : "");
    if (!certain)
        add_evidence(inquiry, finding, "unless the program itself called FatalError");
    return finding;
}
