/* Source files in a zip or jar file. */
#pragma once

#include "command/json.h"

struct zip {
    int descriptor;
    char *path;
    json_t *names; /* made on first use: the keys are the files, without a module's directory */
};

/* These set `problem`, which the caller frees, when the archive cannot be read. */
bool zip_has(struct zip *zip, const char *name, char **problem);
/* A string to free(), or NULL. */
char *zip_read(const struct zip *zip, const char *name, char **problem);
