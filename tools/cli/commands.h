/* The table of commands, and the help that is made from it. */
#pragma once

#include "command/command.h"

struct listed_command {
    const struct command *command;
    const char *heading; /* the problem that this and the next ones are for; NULL in those */
};

/* Ends in an empty entry. */
extern const struct listed_command commands[];

void write_overview(struct output *out);
void write_help(struct output *out, const struct command *command, bool takes_target);
