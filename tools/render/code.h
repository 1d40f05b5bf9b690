/* Listings as every command shows them. */
#pragma once

#include "command/command.h"

void write_listing_heading(struct output *out, const struct jvmscope_listing *listing);
void write_instructions(struct output *out, const struct jvmscope_listing *listing);

/* All but its instructions. */
json_t *listing_json(const struct jvmscope_listing *listing);
/* Adds its instructions to the open array. */
void stream_instructions(struct json_stream *json, const struct jvmscope_listing *listing);
