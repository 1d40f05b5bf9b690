/* A JNI function that throws returns NULL, and code that does not check goes on with that. */
#include "analysis/values/jni.h"
#include "findings/causes/cause.h"

struct finding *explain_pending_exception(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    if (inquiry->log || vm->lost || !crash->thread)
        return NULL;
    /* Under any other frame, the VM is in the middle of throwing it. */
    const struct frame *java = innermost_java_frame(&crash->thread->frames);
    const struct frame *caller = find_jni_caller(vm, crash);
    addr_t thrown = !java || java->kind == FRAME_NATIVE_METHOD
                        ? pending_exception_under(vm, crash->thread, caller ? caller - 1 : NULL)
                        : 0;
    if (!thrown)
        return NULL;
    struct finding *finding = add_finding(inquiry, "pending-exception", PROBLEM, false,
                                          "Native code went on after a JNI call had thrown %s",
                                          throwable_text(vm, thrown));
    add_evidence(inquiry, finding,
                 "such a call returns NULL or 0; test ExceptionCheck before using its result");
    return finding;
}
