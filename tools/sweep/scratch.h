/* A run's own working directory. */
#pragma once

#include <stdbool.h>

/* Makes a directory under TMPDIR. Returns its path to free(), or NULL with errno. */
char *scratch_make(void);
/*
 * Changes into the scratch directory. Symlinks to the entries of the old working directory, and of
 * as many parents as ".." in the arguments can reach, keep relative paths working. New files stay
 * in the scratch directory.
 */
bool scratch_enter(const char *scratch, char *const *command);
/* Links are removed, never followed. */
void scratch_remove(const char *scratch);
