/* The VM's last events. `events` may be NULL. */
#pragma once

#include "command/command.h"

/* The newest `most` of them, under a heading. */
void write_events(struct output *out, const struct jvmscope_events *events, size_t most);
/* Adds the key "events". */
void stream_events(struct json_stream *json, const struct jvmscope_events *events);
