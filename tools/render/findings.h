/* Findings as every command shows them. */
#pragma once

#include "command/command.h"

/* Options whose command lines name the target as the user did, or suit gdb. */
struct jvmscope_finding_options finding_options(const struct invocation *call, const char *area);
/* The first few, each followed by an empty line. `but_for` is an id to leave out, or NULL. */
void write_findings(struct output *out, const struct jvmscope_findings *findings,
                    const char *but_for);
/* Adds the key "findings". */
void stream_findings(struct json_stream *json, const struct jvmscope_findings *findings);
/* The sentence for findings of which none is a problem. */
const char *verdict_without_problem(const struct jvmscope_findings *findings);
bool has_problem(const struct jvmscope_findings *findings);
/* What was checked, and what was not. */
void write_areas(struct invocation *call, const struct jvmscope_findings *findings);
