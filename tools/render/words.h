/* Registers and stack slots as every command shows them. */
#pragma once

#include "command/command.h"

/* An empty line and a title, which the caller ends. */
void write_section(struct output *out, const char *title);
/* Nothing when there are none. */
void write_words(struct output *out, const char *title, const struct jvmscope_word *const *words,
                 size_t count);
/* Adds the key "points_to", where that is known. */
void put_points_to(json_t *object, const struct jvmscope_word *word);
/* Adds the keys "registers" and "register_details". */
void stream_registers(struct json_stream *json, const struct jvmscope_frame_layout *layout);
