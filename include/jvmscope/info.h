/** @file The VM, its settings and its files. Every struct here is a report. */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_info {
    int pid;
    const char *cpu;          /**< Such as "x86-64". */
    const char *collector;    /**< NULL when not known. */
    const char *command_line; /**< NULL when not known. */
    bool starting;            /**< The VM has not finished starting up. */
    size_t thread_count;      /**< As the kernel counts them. */
    uint64_t missing_bytes;   /**< By how much a core is truncated. */
    const char *compression;  /**< Of a core's file, such as "zstd"; or NULL. */
    int inner_pid; /**< What a process in a pid namespace of its own calls itself; or 0. */
};

const struct jvmscope_info *jvmscope_read_info(jvmscope_session *session, jvmscope_error *error);

struct jvmscope_collector {
    const char *name;
    uint64_t count;
    double seconds;
};

/** What the VM counts for its own monitoring. A number that it does not have is 0. */
struct jvmscope_counters {
    const char *missing_because; /**< NULL unless it has none. */
    double uptime_seconds;
    uint64_t heap_used_bytes; /**< It may be as old as the last collection. */
    uint64_t heap_max_bytes;
    size_t collector_count;
    const struct jvmscope_collector *const *collectors;
};

const struct jvmscope_counters *jvmscope_read_counters(jvmscope_session *session,
                                                       jvmscope_error *error);

struct jvmscope_jni_counts {
    bool known;
    uint64_t global, weak; /**< References, the JDK's own among them. */
};

const struct jvmscope_jni_counts *jvmscope_read_jni_counts(jvmscope_session *session,
                                                           jvmscope_error *error);

/** Something that HotSpot has logged for its error report. */
struct jvmscope_event {
    const char *kind;   /**< Such as "Deoptimization events". */
    double seconds;     /**< Since the VM's start. */
    const char *thread; /**< Its name, if it is a Java thread that is still there; or NULL. */
    const char *text;
};

struct jvmscope_events {
    size_t count;
    const struct jvmscope_event *const *items; /**< The newest last. */
};

/** The VM keeps only the last few of each kind. */
const struct jvmscope_events *jvmscope_read_events(jvmscope_session *session,
                                                   jvmscope_error *error);

struct jvmscope_module {
    const char *path; /**< As the target saw it. */
    const char *file; /**< The file on this machine with the same contents, or NULL. */
    jvmscope_address start, end;
    const char *problem, *remedy; /**< Why there is no file, and how to supply it; or NULL. */
};

struct jvmscope_modules {
    size_t count;
    const struct jvmscope_module *const *items;
};

/** The executable and its libraries. It looks for each one's file. */
const struct jvmscope_modules *jvmscope_modules(jvmscope_session *session);

/** A VM flag or a system property. */
struct jvmscope_setting {
    const char *name, *value;
    const char *origin; /**< Who set a flag, such as "default"; or NULL. */
};

struct jvmscope_settings {
    size_t count;
    const struct jvmscope_setting *const *items; /**< Sorted by name. */
};

const struct jvmscope_settings *jvmscope_read_flags(jvmscope_session *session,
                                                    jvmscope_error *error);
/** What System.getProperty would give at this moment. */
const struct jvmscope_settings *jvmscope_read_properties(jvmscope_session *session,
                                                         jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
