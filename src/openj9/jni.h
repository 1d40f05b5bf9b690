#pragma once

#include "vm/vm.h"

struct jni_reference j9_jni_global(struct vm *vm, uint64_t handle);
struct jni_reference j9_jni_local(struct vm *vm, uint64_t handle, const struct vm_thread *thread,
                                  const frame_list *frames);
const struct java_method *j9_jni_method(struct vm *vm, uint64_t id);
const struct java_field *j9_jni_field(struct vm *vm, uint64_t id, uint32_t *offset);
addr_t j9_jni_environment(struct vm *vm, addr_t record);
addr_t j9_jni_pending_exception(struct vm *vm, addr_t record, const struct frame *call);
bool j9_jni_count_references(struct vm *vm, enum jni_kind kind, uint64_t *count);
