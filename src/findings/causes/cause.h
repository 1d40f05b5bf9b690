/* Why a JVM died, where more is known than that it did. Each cause has a file. */
#pragma once

#include "findings/detector.h"

/* Adds its finding and gives it, or gives NULL. The inquiry's log may be NULL. */
typedef struct finding *cause(struct inquiry *inquiry, const struct crash *crash);

cause explain_java_memory, explain_native_memory, explain_stack_overflow, explain_mapped_file,
    explain_compiler_crash, explain_uncaught_exception, explain_replaced_handler;
cause explain_rust_panic, explain_checked_jni, explain_overwritten_library, explain_cpu_feature,
    explain_heap_corruption, explain_freed_memory, explain_jni_misuse, explain_pending_exception;

/* The program's native function that called into the VM; NULL unless the crash is in the VM. */
const struct frame *find_jni_caller(struct vm *vm, const struct crash *crash);

struct file_place {
    const char *path;
    uint64_t offset;
};

/* The part of a mapped file behind a SIGBUS. The path is NULL for any other crash. */
struct file_place missing_page(const struct inquiry *inquiry, const struct crash *crash);
