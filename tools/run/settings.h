/* The sanitizers' options, which they take from the environment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Adds the options that a JVM needs to our own environment, where the user has not set them. */
void set_sanitizer_options(void);
/* Adds options that override the user's, for a run whose reports only we will read. */
void claim_sanitizer_output(void);
/* Puts a library before those that LD_PRELOAD names. */
void preload_first(const char *library);

/* Whether our environment sends reports to another place than standard error. */
bool sanitizers_log_elsewhere(void);
/* Whether a process's UBSan will follow a report's message with a stack or a summary. */
bool ubsan_ends_its_reports(pid_t pid);
