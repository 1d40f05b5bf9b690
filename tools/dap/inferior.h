/*
 * A JVM that the adapter has launched under gdb. gdb and its plug-in stop and step it. What is
 * shown at a stop is read by the library, as for a snapshot.
 */
#pragma once

#include "dap/mi.h"
#include "dap/server.h"

enum run_state {
    RUN_NOT_BEGUN,
    RUN_GOING,
    RUN_SETTLING, /* it has stopped, but the plug-in may yet go on */
    RUN_STOPPED,
    RUN_OVER,
};

struct inferior {
    struct mi mi;
    enum run_state state;
    pid_t pid; /* 0 before it starts, and once it has gone */
    int terminal, terminal_end;
    char unsent[sizeof "\xf0\x9f\x98"]; /* the start of a character of its output */

    bool has_agent, reports_throws;
    char *thrown; /* the plug-in's words for the last exception that it has stopped at */
    json_t *stop; /* gdb's record of the last one */
    bool stepping, pause_wanted, at_signal;
    bool probing;     /* a command is waiting for gdb's prompt */
    bool interrupted; /* we have sent a SIGINT that gdb has not yet reported */
    bool quiet;       /* gdb's own account of a stop is not for the console */

    json_t *source_paths;
    json_t *threads;        /* gdb's, at this stop */
    json_t *register_names; /* by gdb's numbers */
    struct jvmscope_callbacks callbacks;
    int memory;
    char *mappings;
    struct jvmscope_os_thread *os_threads;
    uint64_t *registers;
    size_t os_thread_count;
};

/* inferior.c */

/* Takes over the paths. */
void launch_under_gdb(struct request *request, json_t *source_paths);
/* Starts the JVM, once it is launched and the client has sent its breakpoints. */
void start_inferior(struct server *server);
/* Waits until there is a request, and returns true; or for something else, and deals with that. */
bool attend_inferior(struct server *server);
void end_inferior(struct server *server);
/* Makes gdb ready for commands. If this returns true, release_inferior() has to follow. */
bool hold_inferior(struct server *server);
void release_inferior(struct server *server);
/* `command` is gdb's, such as "next". */
void resume_inferior(struct request *request, const char *command);
void pause_inferior(struct request *request);
void run_in_gdb(struct request *request, const char *command);
/* Answers `exceptionInfo` if the thread has stopped at a throw. Returns whether it has. */
bool describe_throw(struct request *request);

/* inferior_moment.c */

/* Reads the stopped JVM. If that cannot be, as before it has started, there are only gdb's frames.
 */
void read_inferior(struct server *server);
void forget_inferior(struct server *server);
/* Of the thread that gdb has under this number. */
int stopped_thread_id(const struct server *server, int64_t number);
/* gdb's number of the thread that the request names, or 0. */
int64_t gdb_thread_argument(struct request *request);
/* Where a stack starts for the user: below the agent that has stopped it for a Java line. */
size_t first_program_frame(const jvmscope_thread *thread);
void on_gdb_threads(struct request *request);
void on_gdb_stack_trace(struct request *request);
/* For what `print` does not take, in an innermost C frame. Returns whether it has answered. */
bool evaluate_in_gdb(struct request *request, const jvmscope_frame *frame, const char *expression);

/* breakpoints.c */

void on_set_breakpoints(struct request *request);
void on_set_function_breakpoints(struct request *request);
void on_set_exception_breakpoints(struct request *request);
/* Those that came before the launch. */
void insert_early_breakpoints(struct server *server);
/* Tells the client where gdb now has it. */
void notice_breakpoint(struct server *server, const json_t *record);
bool is_exception_breakpoint(const struct server *server, int64_t number);
bool has_exception_breakpoints(const struct server *server);
/* The client's id for gdb's number, or 0. */
json_int_t breakpoint_id(const struct server *server, int64_t number);
