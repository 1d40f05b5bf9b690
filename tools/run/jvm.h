/* A JVM among the command's processes, and what happens to it. */
#pragma once

#include "command/command.h"

#include <sys/types.h>

/* A sanitizer's report or a crash. It owns its texts, and any of them may be NULL. */
struct incident {
    bool is_crash;
    bool doubtful; /* a handler took the crash's signal, and may have let the JVM go on */
    pid_t pid;     /* of the JVM that crashed */
    char *headline, *fingerprint;
    char *text;   /* the mixed stack, or the screen of `crash` */
    char *thread; /* as the JSON of `stack`, under --json */
};

struct observer {
    struct invocation *call; /* for its options, and for warnings */
    /* A report is told as it is written, and a crash when its process has ended. */
    void (*tell)(void *context, const struct incident *incident);
    void *context;
};

struct jvm {
    struct jvm *next;
    const struct observer *observer;
    pid_t pid;
    int handle;                /* a pidfd */
    jvmscope_session *session; /* opened on first use, and kept for the next report */
    struct writer *writers;    /* its threads that are in the middle of a report */
    struct incident crash;
    bool crash_is_final; /* a later look would add nothing */
    pid_t suspect;       /* the thread whose call was looked into, and will come again */
    int suspect_signal;  /* which that call raises, or 0 for a banner */
};

/* Begins a moment, or gives NULL. `held` is a thread whose call is ours to start again, or 0. */
jvmscope_session *jvm_pause(struct jvm *jvm, pid_t held, jvmscope_error *error);
/* Looks for a crash as jvmscope_read_crash_of does, and keeps it for the JVM's end. */
void jvm_examine_crash(struct jvm *jvm, pid_t tid, int signal);

/* The JSON for struct incident, or NULL without --json. */
char *encode_thread(struct invocation *call, const jvmscope_thread *thread, size_t first_frame);
/* Sixteen hexadecimal digits, to free(). */
char *fingerprint_of(const char *text);
void incident_clear(struct incident *incident);
void warn_at_once(struct invocation *call, const char *what, const char *why);
