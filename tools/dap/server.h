/* A Debug Adapter Protocol server for a core, a snapshot or a run of one JVM. See docs/editors.md.
 */
#pragma once

#include "command/command.h"
#include "dap/wire.h"
#include "dap/zip.h"

/* Frames and scopes hold `frame`; HANDLE_VALUE holds `value` and `expression`. */
enum handle_kind {
    HANDLE_FRAME,
    HANDLE_LOCALS,
    HANDLE_MONITORS,
    HANDLE_REGISTERS,
    HANDLE_SLOTS,
    HANDLE_FACTS,
    HANDLE_VALUE,
};

/* What a frame id or a variables reference stands for. */
struct handle {
    enum handle_kind kind;
    const jvmscope_frame *frame; /* NULL for a row that only says why a stack ends */
    const jvmscope_value *value;
    bool raw;         /* its rows are the fields, even of a collection */
    char *expression; /* that leads to the value; or NULL */
};

struct server {
    struct invocation *call;
    struct wire wire;
    json_t *events; /* they follow the response that is being made */
    bool configured, finished;
    int first_line, first_column; /* 0 or 1, as the client counts */

    jvmscope_session *session;
    char *target;                                                 /* as the user named it */
    bool unmounted, handler_frames, thread_states, frame_numbers; /* what the launch asked to see */
    uint64_t snapshot_limit;
    size_t warnings_sent;

    struct inferior *inferior; /* NULL unless the JVM was launched under gdb */
    json_t *breakpoints;
    json_int_t breakpoint_count;

    /* The core, the current snapshot, or the current stop. */
    bool stopped;
    const struct jvmscope_threads *threads;
    const struct jvmscope_crash *crash;
    const struct jvmscope_findings *findings; /* or NULL */
    struct handle *handles;
    size_t handle_count, handle_capacity;
    json_int_t retired_handles; /* handles of earlier snapshots; their numbers are not reused */

    struct zip *zips;
    size_t zip_count;
    json_t *sources;   /* for each source reference, [zip, name] or the text that stands in */
    json_t *stand_ins; /* the reference of each such text */
};

struct request {
    struct server *server;
    const json_t *arguments;
    json_t *body;  /* of the response */
    char *failure; /* the first reason to refuse it; or NULL */
};

int serve(struct invocation *call);
/* Takes over the body. */
void send_event(struct server *server, const char *name, json_t *body);
/* Those that are waiting, and new warnings. */
void send_events(struct server *server);
/* A line for the debug console. */
void send_output(struct server *server, const char *prefix, const char *text);

/* Takes over the reason. */
void refuse(struct request *request, char *reason);
void refuse_for(struct request *request, const jvmscope_error *error);
/* An argument of the wrong type, or out of range, refuses the request and counts as absent. */
const json_t *argument(const struct request *request, const char *name);
const char *text_argument(struct request *request, const char *name);
bool flag_argument(struct request *request, const char *name, bool absent);
int64_t number_argument(struct request *request, const char *name, int64_t least, int64_t most,
                        int64_t absent);
/* Refuses the request if the argument is absent. Returns whether it is still good. */
bool require(struct request *request, const char *name);

/* Copies the expression. */
json_int_t add_handle(struct server *server, struct handle handle);
/* Valid until the next add_handle. NULL for an unknown number. */
const struct handle *find_handle(const struct server *server, json_int_t number);
/* The same, but for an unknown number, refuses the request and gives NULL. */
const struct handle *handle_argument(struct request *request, const char *name);
const jvmscope_frame *frame_argument(struct request *request);
void retire_handles(struct server *server);

void forget_moment(struct server *server);
/* The crash and the threads, of the moment that has just begun. */
bool read_moment(struct server *server, jvmscope_error *error);

/* The id of one of `server->threads`. */
int thread_id(const struct server *server, size_t index);
const jvmscope_thread *thread_argument(struct request *request);
bool has_crashed(const struct server *server, const jvmscope_thread *thread);
/* Adds it to the body of a `stopped` event. */
void describe_crash(const struct server *server, json_t *body);
/* Tells the client which thread to show, once it is ready for that. */
void announce_stop(struct server *server);

/* Opens the archives in the list and removes them from it, so that only directories remain. */
void take_source_archives(struct server *server, const char **source_paths);
void open_jdk_sources(struct server *server);
void close_source_archives(struct server *server);
/* NULL when the frame's source is not at hand. */
json_t *frame_source(struct server *server, const jvmscope_frame *frame, int *line);
/* For such a Java or C frame: a page that says why. */
json_t *stand_in_source(struct server *server, const jvmscope_frame *frame, int *line);
/* What to disassemble for the frame that has this id. 0 for nothing. */
jvmscope_address code_reference(const jvmscope_frame *frame, json_int_t id);

void on_launch(struct request *request);
void on_continue(struct request *request);
void on_pause(struct request *request);
void on_exception_info(struct request *request);
void on_threads(struct request *request);
void on_stack_trace(struct request *request);
void on_source(struct request *request);
void on_scopes(struct request *request);
void on_variables(struct request *request);
void on_evaluate(struct request *request);
void on_read_memory(struct request *request);
void on_disassemble(struct request *request);
