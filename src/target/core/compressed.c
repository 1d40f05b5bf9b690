#include "target/core/compressed.h"

#include "base/lazy.h"

#include <string.h>

enum { INPUT_STEP = 1 << 20 };

#define MAGIC(text) text, sizeof(text) - 1

const char *compression_of(const uint8_t *bytes, size_t size)
{
    static const struct {
        const char *magic;
        size_t size;
        const char *name;
    } formats[] = {
        {MAGIC("\x1f\x8b"), "gzip"},         {MAGIC("\x28\xb5\x2f\xfd"), "zstd"},
        {MAGIC("\x50\x2a\x4d\x18"), "zstd"}, /* pzstd begins with a frame to be skipped */
        {MAGIC("\xfd\x37zXZ"), "xz"},        {MAGIC("\x04\x22\x4d\x18"), "lz4"},
        {MAGIC("\x02\x21\x4c\x18"), "lz4"}, /* its first format */
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (size >= formats[i].size && memcmp(bytes, formats[i].magic, formats[i].size) == 0)
            return formats[i].name;
    return NULL;
}

static la_ssize_t supply(UNUSED struct archive *archive, void *context, const void **bytes)
{
    struct compressed *stream = context;
    size_t size = min_u64(stream->size - stream->consumed, INPUT_STEP);
    *bytes = stream->bytes + stream->consumed;
    stream->consumed += size;
    stream->ended_early = !size;
    return (la_ssize_t)size;
}

static void take_problem(struct compressed *stream)
{
    stream->problem = load_libarchive()->error_string(stream->archive) ?: "it cannot be decoded";
}

void compressed_open(struct compressed *stream, const uint8_t *bytes, size_t size)
{
    const struct libarchive *library = load_libarchive();
    *stream = (struct compressed){
        .bytes = bytes, .size = size, .archive = library ? library->read_new() : NULL};
    if (!library || !stream->archive) {
        stream->problem = NO_LIBARCHIVE;
        return;
    }
    library->read_support_format_raw(stream->archive);
    library->read_support_filter_gzip(stream->archive);
    library->read_support_filter_zstd(stream->archive);
    library->read_support_filter_xz(stream->archive);
    library->read_support_filter_lz4(stream->archive);
    struct archive_entry *entry;
    if (library->read_open(stream->archive, stream, NULL, supply, NULL) != ARCHIVE_OK ||
        library->read_next_header(stream->archive, &entry) != ARCHIVE_OK)
        take_problem(stream);
    else if (library->filter_code(stream->archive, 0) == ARCHIVE_FILTER_NONE)
        stream->problem = "its header is not valid";
}

bool compressed_next(struct compressed *stream, const uint8_t **piece, size_t *size)
{
    if (stream->problem)
        return false;
    la_int64_t offset;
    const void *bytes = NULL;
    int status = load_libarchive()->read_data_block(stream->archive, &bytes, size, &offset);
    *piece = bytes;
    if (status == ARCHIVE_EOF)
        stream->ended_early = false;
    else if (status != ARCHIVE_OK)
        take_problem(stream);
    return status == ARCHIVE_OK;
}

void compressed_close(struct compressed *stream)
{
    if (stream->archive)
        load_libarchive()->read_free(stream->archive);
}
