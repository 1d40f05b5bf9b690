/* A gdb of our own, driven through its machine interface. */
#pragma once

#include "command/json.h"

#include <sys/types.h>

struct mi {
    pid_t pid;
    FILE *from;      /* unbuffered, so that poll() tells the truth; commands go to its socket */
    json_t *notices; /* the records that answer no command, oldest first */
    bool ended;
};

/* False, with errno, if it cannot be started. */
bool mi_start(struct mi *mi, char *const *arguments, const char *directory);
/* Waits for one record, which becomes a notice or is returned: an answer, to release. */
json_t *mi_read(struct mi *mi);
void mi_send(struct mi *mi, const char *command);
/* The answer, to release. Or NULL, and gdb's complaint, to free(), unless `problem` is NULL. */
json_t *mi_ask(struct mi *mi, char **problem, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void mi_end(struct mi *mi);

/*
 * A record is an object of its results. Its "kind" is its first character and its class, such as
 * "*stopped"; a stream's "text" is its text. This gives "" for a key that has no text.
 */
const char *mi_text(const json_t *object, const char *key);
/* In decimal or hexadecimal; 0 if there is none. */
int64_t mi_number(const json_t *object, const char *key);
/* As one argument of a command, to free(). */
char *mi_quoted(const char *text);
