/* The lines of source around a frame's own, where its file is on this machine. */
#pragma once

#include "command/command.h"

struct source_place {
    const char *name; /* under its package's directory; or NULL */
    const char *path; /* on this machine; or NULL */
    int line;
};

/* The frame's own line; or its mapped one, if that file is at hand, or else the inlined call. */
struct source_place source_to_show(const jvmscope_frame *frame);

void write_source(struct output *out, const jvmscope_frame *frame);
/* Adds the key "source". */
void stream_source(struct json_stream *json, const jvmscope_frame *frame);
