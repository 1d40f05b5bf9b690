/* A JVM among the command's processes, and what happens to it. */
#pragma once

#include "command/command.h"

#include <sys/types.h>

/* A sanitizer's report or a crash. It owns its texts, and any of them may be NULL. */
struct incident {
    bool is_crash;
    bool doubtful; /* a handler took the crash's signal, and may have let the JVM go on */
    bool fatal;    /* the sanitizer will end the JVM after this report */
    pid_t pid;     /* of the JVM that crashed */
    char *headline, *fingerprint;
    char *text;   /* the mixed stack, or the screen of `crash` */
    char *thread; /* as the JSON of `stack`, under --json */
};

struct observer {
    struct invocation *call; /* for its options, and for warnings */
    /* Called for a sanitizer's report as it is written, and for a crash when its process ends. */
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
    char *captured_report;     /* its last report, if that went elsewhere than our standard error */
    bool report_is_fatal;
    struct incident crash;
    bool crash_is_final; /* examining the JVM again would add nothing */
    pid_t suspect;       /* the thread that we examined, and that will repeat its call */
    int suspect_signal;  /* the signal that the call sends, or 0 if it writes a crash banner */
};

/*
 * Pauses the JVM and returns its session, or NULL. `held` is 0, or a thread that waits in a call
 * held by our filter: it is safe to stop, because it will make that call again.
 */
jvmscope_session *jvm_pause(struct jvm *jvm, pid_t held, jvmscope_error *error);
/* Looks for a crash as jvmscope_read_crash_of does, and saves it to report when the JVM ends. */
void jvm_examine_crash(struct jvm *jvm, pid_t tid, int signal);

/* The JSON for struct incident, or NULL without --json. */
char *encode_thread(struct invocation *call, const jvmscope_thread *thread, size_t first_frame);
/* Sixteen hexadecimal digits, to free(). */
char *fingerprint_of(const char *text);
void incident_clear(struct incident *incident);
void warn_at_once(struct invocation *call, const char *what, const char *why);
