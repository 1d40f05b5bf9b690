/* Why there is no answer (an error), and what is wrong with one that there is (warnings). */
#pragma once

#include "base/list.h"

enum error_code {
    ERROR_NONE,
    ERROR_USAGE,       /* the request is malformed */
    ERROR_NOT_FOUND,   /* no such file, process, thread, class or field */
    ERROR_DENIED,      /* the system refused access */
    ERROR_FORMAT,      /* not a core, or a damaged one */
    ERROR_NO_JVM,      /* the target holds no JVM */
    ERROR_UNSUPPORTED, /* another CPU, or a VM layout that we do not know */
    ERROR_UNREADABLE,  /* the memory that holds the answer is absent or damaged */
    ERROR_SYSTEM,      /* any other failed system call */
};

struct error {
    enum error_code code;
    char message[2048]; /* "cause; remedy", which may quote the target's text unescaped */
};

/* Fills in the error and returns false, for `return fail(...)`. */
bool fail(struct error *error, enum error_code code, const char *format, ...) PRINTF_LIKE(3);

struct warnings {
    struct arena arena;
    string_list messages;
    bool partial; /* some of what was asked could not be read */
};

/* Each distinct message is kept once, up to a limit. */
void warn(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
/* Frees all but the first few. */
void warnings_keep_first(struct warnings *warnings, size_t count, bool partial);
/* As warn, and marks the answer as partial. */
void warn_partial(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
