/* Paths as they lead on from another root directory than ours. */
#pragma once

#include "base/arena.h"

/* The text of a symbolic link, or NULL. */
const char *link_text(struct arena *arena, const char *path);

/*
 * The way to an absolute path under `root`, with no link left in it: the kernel would follow an
 * absolute one from our root. It is empty, and so leads nowhere, for a loop or an overlong path.
 */
const char *path_under(struct arena *arena, const char *root, const char *path);

/* The kernel shows us the paths of a process in a chroot with that directory, or NULL, in front. */
const char *without_chroot(const char *path, const char *chroot);
