/* Bytes that are compressed with gzip, zstd, xz or lz4, unpacked piece by piece. */
#pragma once

#include "base/error.h"

struct compressed {
    const uint8_t *bytes;
    size_t size;
    size_t consumed;     /* of those bytes, so far */
    bool ended_early;    /* all of them were consumed, and more were wanted */
    const char *problem; /* why the pieces ended, if not at their proper end */
    struct archive *archive;
};

/* The name of the format that the bytes begin with, which is also its program's; or NULL. */
const char *compression_of(const uint8_t *bytes, size_t size);

/* Close it whatever happens, and move it nowhere until then. */
void compressed_open(struct compressed *stream, const uint8_t *bytes, size_t size);
/* The next piece, which lasts until the next call. False at the end, or on a problem. */
bool compressed_next(struct compressed *stream, const uint8_t **piece, size_t *size);
void compressed_close(struct compressed *stream);
