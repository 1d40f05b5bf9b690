/* Why a JVM died, where more is known than that it did. Each cause has a file. */
#pragma once

#include "findings/detector.h"

/* Adds its finding and gives it, or gives NULL. The inquiry's log may be NULL. */
typedef struct finding *cause(struct inquiry *inquiry, const struct crash *crash);

cause explain_java_memory, explain_native_memory, explain_stack_overflow, explain_mapped_file,
    explain_compiler_crash, explain_uncaught_exception, explain_replaced_handler;
