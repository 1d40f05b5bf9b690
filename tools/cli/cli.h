/* The commands, apart from main(), so that another front end can run them too. */
#pragma once

#include <jvmscope/jvmscope.h>

#include <stdio.h>

/*
 * Runs "jvmscope COMMAND ARGUMENTS...", and returns its exit code. With a session, the arguments
 * have no TARGET; the command begins a new moment in it, and leaves it open. It may reorder argv.
 * It returns even if memory runs out.
 */
int cli_run(int argc, char **argv, jvmscope_session *session, FILE *out, FILE *err);
