/* The table of commands, and the help that is made from it. */
#pragma once

#include "command/command.h"

/* Ends in NULL. */
extern const struct command *const commands[];

void write_overview(struct output *out);
void write_help(struct output *out, const struct command *command, bool takes_target);
