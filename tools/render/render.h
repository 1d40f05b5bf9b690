/*
 * Threads, frames and values as every command shows them. Showing one that is incomplete or
 * unreadable marks the answer as partial.
 */
#pragma once

#include "command/command.h"

/* Reads each frame's locks, and maybe its locals. What has been read is shown. */
bool read_frame_contents(const jvmscope_frame *frame, bool locals, jvmscope_error *error);
bool read_thread_contents(const jvmscope_thread *thread, bool locals, jvmscope_error *error);

/* That of --thread and --frame. A native one takes two pauses, between which its DWARF is loaded.
 */
const jvmscope_frame *read_chosen_frame(struct invocation *call, jvmscope_error *error);

/* By --raw and --json. */
enum jvmscope_view chosen_view(const struct invocation *call);

/* `wait` may be NULL. */
static inline bool is_wait_of_kind(const jvmscope_wait *wait, const char *kind)
{
    return wait && equals(jvmscope_wait_kind(wait), kind);
}

/* The line that names a thread. */
void write_thread_heading(struct output *out, const jvmscope_thread *thread);
/* A line on what it waits for, if anything. `wait` may be NULL. */
void write_wait(struct output *out, const char *verb, const jvmscope_wait *wait);
/* The heading, the frames, and why they stop short if they do. */
void write_thread(struct invocation *call, const jvmscope_thread *thread, bool java_only);
/* Its parts, for a command that shows only some of the frames. */
void write_frame_and_gap(struct invocation *call, const jvmscope_frame *frame, bool java_only);
void write_gap_after(struct output *out, const jvmscope_frame *frame);
void write_thread_ending(struct invocation *call, const jvmscope_thread *thread);
void write_frame(struct invocation *call, const jvmscope_frame *frame);
/* A value and its marks, to the end of the line; then its members, indented from `indent`. */
void write_value(struct invocation *call, const jvmscope_value *value, size_t indent);

/* `key` as for stream_open_object. */
void stream_thread(struct invocation *call, const char *key, const jvmscope_thread *thread,
                   size_t first_frame, bool java_only);
/* Adds the key "frames". */
void stream_frames(struct invocation *call, const jvmscope_thread *thread, size_t first_frame,
                   bool java_only);
/* Adds the key "waits_for", unless `wait` is NULL. */
void stream_wait(struct json_stream *json, const jvmscope_wait *wait);
void stream_frame(struct invocation *call, const char *key, const jvmscope_frame *frame);
/* As an element of the open array. */
void stream_value(struct invocation *call, const jvmscope_value *value);
/* Into the open object. `type` may be NULL. */
void stream_value_members(struct invocation *call, const jvmscope_value *value, const char *type);
/* The keys that identify a lock's object: object, address and detail. */
json_t *lock_object_json(struct invocation *call, const jvmscope_value *object);
/* For the key "mapped". NULL for NULL. */
json_t *mapped_json(const struct jvmscope_mapped_line *mapped);
/* What `capture` and `info` say of a capture. */
json_t *capture_json(const struct jvmscope_capture *capture);
void write_capture(struct output *out, const struct jvmscope_capture *capture);
/* Adds the key "vm". */
void stream_vm(struct invocation *call);
