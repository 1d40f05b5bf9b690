/* A run's own working directory. */
#pragma once

#include <stdbool.h>

/* Makes a directory under TMPDIR. Returns its path to free(), or NULL with errno. */
char *scratch_make(void);
/*
 * Moves into it. Links to the entries of the old working directory, and of as many parents as the
 * command's arguments climb, keep relative paths working. New files stay in the scratch directory.
 */
bool scratch_enter(const char *scratch, char *const *command);
/* Links are removed, never followed. */
void scratch_remove(const char *scratch);
