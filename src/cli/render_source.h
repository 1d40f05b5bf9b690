/* The lines of source around a frame's own, where its file is on this machine. */
#pragma once

#include "command.h"

void write_source(struct output *out, const jvmscope_frame *frame);
/* Adds the key "source". */
void stream_source(struct json_stream *json, const jvmscope_frame *frame);
