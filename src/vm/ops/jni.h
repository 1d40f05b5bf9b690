/* What a back end says of the values that it hands to native code. Any of them may be garbage. */
#pragma once

#include "vm/ops/stacks.h"

enum jni_kind { JNI_NOTHING, JNI_LOCAL, JNI_GLOBAL, JNI_WEAK };

struct jni_reference {
    enum jni_kind kind;
    bool deleted; /* or its native method has returned. One whose slot is in use again looks good */
    struct java_value object;
};

struct jni_ops {
    /* A global or a weak one. */
    struct jni_reference (*global)(struct vm *vm, uint64_t handle);
    /* One of that thread's. Without its frames, only its innermost native method's may be found. */
    struct jni_reference (*local)(struct vm *vm, uint64_t handle, const struct vm_thread *thread,
                                  const frame_list *frames);
    const struct java_method *(*method)(struct vm *vm, uint64_t id);
    /* An id may name no class. It then gives NULL, and sets the field's offset in an instance. */
    const struct java_field *(*field)(struct vm *vm, uint64_t id, uint32_t *offset);
    /* The JNIEnv pointer of the thread with this record. */
    addr_t (*environment)(struct vm *vm, addr_t record);
    /* The Throwable, or 0. A JNI function may have set it aside in its frame, `call`, or NULL. */
    addr_t (*pending_exception)(struct vm *vm, addr_t record, const struct frame *call);
    bool (*count_references)(struct vm *vm, enum jni_kind kind, uint64_t *count);
};
