/* The thread and the crash that an error log tells of, in the VM's arena. */
#pragma once

#include "analysis/crash/crash.h"
#include "log/log.h"

/* The thread that failed, or none. */
thread_list logged_threads(struct vm *vm, const struct error_log *log);
struct crash logged_crash(const struct error_log *log, const thread_list *threads);
