/* Downloads files by build id from the debuginfod servers that the user has named, if any. */
#pragma once

#include "target/target.h"

struct build_id {
    const uint8_t *bytes;
    size_t size; /* 0 for none */
};

enum download { DOWNLOAD_EXECUTABLE, DOWNLOAD_DEBUG_FILE, DOWNLOAD_SOURCE };

/* The value of DEBUGINFOD_URLS, or NULL when that names no server. */
const char *debug_servers(void);
/*
 * The file's path in the user's cache, or NULL. `source` is the path of a source file that is
 * wanted. Nothing is asked for while we hold a process paused, or once a server has failed.
 */
const char *debug_server_fetch(struct target *target, enum download kind, struct build_id id,
                               const char *source);
