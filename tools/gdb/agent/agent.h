/*
 * The JVMTI agent behind Java breakpoints and steps in gdb. It decides nothing that the plug-in
 * can: it describes classes, and calls a stub for each line that it is asked to stop at, so that
 * gdb's own breakpoints do the stopping. jvmscope_gdb/agent.py is the other end.
 */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))

extern jvmtiEnv *jvmti;

static inline void release(void *memory)
{
    (*jvmti)->Deallocate(jvmti, memory);
}

static inline void set_event(jvmtiEvent event, jthread thread, bool on)
{
    (*jvmti)->SetEventNotificationMode(jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, event, thread);
}

/* cpu/stubs.c */

/* A breakpoint enters a stub at its start, and a step further in, past any breakpoint. */
enum { STUB_SIZE = 8, STUB_STEP_OFFSET = 4 };

/* NULL on failure. The area starts with the stubs' way out, then a place that is never run. */
char *stubs_open(size_t *size);
/* NULL when there are no more. */
char *stubs_take(size_t count);
void stub_call(const void *stub, const void *argument);
/* Stubs that have names, for the stops that are on no particular line. */
extern const char jvmscope_exception_thrown[], jvmscope_field_written[];

/* mailbox.c */

enum step_kind { STEP_NONE, STEP_INTO, STEP_OVER, STEP_OUT };
enum { REQUESTS_SIZE = 1 << 16 };

/* Only the plug-in writes here. */
struct mailbox {
    uint64_t serial; /* odd while `requests` is being written */
    uint64_t hold;   /* gdb is calling the agent, and no other thread may stop meanwhile */
    uint64_t step_serial, step_tid, step_kind;
    uint64_t step_frames;         /* how many Java frames lie above the one to leave */
    char requests[REQUESTS_SIZE]; /* lines of a kind, a number and a name */
};
extern volatile struct mailbox mailbox;

/* gdb has a breakpoint here. A message is lines of fields, with tabs between. */
EXPORTED void jvmscope_agent_notify(const char *message);
void notify(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Copies the requests, and returns their serial. */
uint64_t mailbox_read(char *requests);
/* Calls a stub, and then does what the user has asked for meanwhile. */
void stop_at(JNIEnv *jni, jthread thread, const void *stub, const void *argument);

/* classes.c: all but the first two need the lock. */

struct line {
    jlocation start;
    int number;
    _Atomic bool armed;
};

/* A method that gdb has been told of. It has a stub for each of its lines. */
struct method {
    struct method *next;
    jmethodID id;
    char *stubs;
    int line_count;
    struct line lines[]; /* by their start */
};
extern struct method *described_methods;

/* 0 where there is none. */
int line_number_at(jmethodID method, jlocation location);
/* As Class.getName() has it, to release(); or NULL. */
char *class_name(jclass class);
void describe_class(JNIEnv *jni, jclass class);
/* NULL if it has not been described. */
struct method *find_method(jmethodID id);
/* NULL if it cannot be described. */
struct method *described_method(JNIEnv *jni, jmethodID id);
struct line *line_at(struct method *method, jlocation location);
char *stub_of(const struct method *method, const struct line *line);

/* requests.c */

bool requests_are_followed(void);
void requests_follow(JNIEnv *jni);
void requests_see_class(JNIEnv *jni, jclass class);
/* Stops at a line, with its variables. Returns whether a breakpoint is set just there. */
bool stop_at_line(JNIEnv *jni, jthread thread, jmethodID id, jlocation location, bool for_step);
/* Fills in the numbers of the requests of that kind which name the class or its member. */
size_t requests_naming(const char *kind, const char *class, const char *member, uint64_t *numbers,
                       size_t capacity);

/* traps.c */

/* `step` is the serial of the one that wants it, or 0 for the user. */
void trap_set(jvmtiFrameInfo place, uint64_t step);
void trap_clear_users(jvmtiFrameInfo place);
void traps_clear_steps_before(uint64_t step);

/* returns.c */

void trap_returns_to(jvmtiFrameInfo frame, uint64_t step);

/* variables.c */

/* The innermost frame's, by their places in its method's table, to free(); or NULL. */
jvalue *read_variables(jthread thread, jmethodID method, jlocation location);

/* stops.c */

void stops_listen(jvmtiEventCallbacks *callbacks);

/* stepping.c */

void stepping_listen(jvmtiEventCallbacks *callbacks);
/* Begins the step in the mailbox, if it is new and for this thread. */
void step_begin(JNIEnv *jni, jthread thread);
/* True if a step stops here or just has, so that the user's breakpoint has had its turn. */
bool step_meets_trap(JNIEnv *jni, jthread thread, jmethodID method, jlocation location);
bool is_of_the_jdk(JNIEnv *jni, jmethodID method);
