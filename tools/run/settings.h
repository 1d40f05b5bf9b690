/* The sanitizers' options, which they take from the environment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Adds the options that a JVM needs to our own environment, where the user has not set them. */
void set_sanitizer_options(void);
/* Adds options that override the user's, for a run whose reports only we will read. */
void claim_sanitizer_output(void);
/* Sets a variable to two lists joined by a colon. Either may be NULL. */
void join_variable(const char *name, const char *first, const char *second);

/* Where the value of an option starts; the last setting holds. NULL if it is not set. */
const char *option_value(const char *options, const char *name);
/* That value alone and unquoted, to free(). */
char *option_copy(const char *value);
bool option_is_on(const char *options, const char *name);

/* Whether our environment sends reports to another place than standard error. */
bool sanitizers_log_elsewhere(void);
/* Whether a process's UBSan will follow a report's message with a stack or a summary. */
bool ubsan_ends_its_reports(pid_t pid);
/* Whether it will end the process at any report. */
bool ubsan_halts(pid_t pid);
