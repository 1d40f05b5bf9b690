/* What the values that JNI hands to native code stand for. All of it is in the VM's arena. */
#pragma once

#include "analysis/stack/threads.h"

struct jni_handle {
    struct jni_reference reference;
    const struct vm_thread *owner; /* of a local one */
    bool is_foreign;               /* that is not the thread that has it in hand */
};

/* `user` is the thread that has it in hand. Either of that and `threads` may be NULL. */
struct jni_handle find_jni_handle(struct vm *vm, uint64_t word, const struct thread *user,
                                  const thread_list *threads);
/* "local reference", "deleted global reference" and so on. */
const char *jni_handle_name(struct vm *vm, const struct jni_handle *handle);
/* The thread whose JNIEnv it is, or NULL. */
const struct vm_thread *jni_environment_owner(struct vm *vm, uint64_t word);
/* "pkg.Class.name", after "static" if it is */
const char *field_title(struct vm *vm, const struct java_field *field);

/* The exception that the thread has thrown and that has not yet reached Java code, or 0. */
addr_t pending_exception(struct vm *vm, const struct thread *thread);
/* The same, of a thread that is inside the JNI function of that frame. */
addr_t pending_exception_under(struct vm *vm, const struct thread *thread,
                               const struct frame *call);
/* Its class and message, as Throwable.toString() has them. */
const char *throwable_text(struct vm *vm, addr_t throwable);
