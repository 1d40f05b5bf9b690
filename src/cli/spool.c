#include "spool.h"

#include "output.h"

#include <errno.h>
#include <libdeflate.h>

enum { FASTEST_LEVEL = 1 };

struct spooled_block {
    struct spooled_block *next;
    size_t size;
    char bytes[];
};

void spool_add(struct spool *spool, const char *bytes, size_t size)
{
    if (!spool->compressor)
        spool->compressor = checked(libdeflate_alloc_compressor(FASTEST_LEVEL));
    size_t room = libdeflate_deflate_compress_bound(spool->compressor, size);
    struct spooled_block *block = checked(malloc(sizeof *block + room));
    block->next = NULL;
    block->size = libdeflate_deflate_compress(spool->compressor, bytes, size, block->bytes, room);
    block = realloc(block, sizeof *block + block->size) ?: block;
    *(spool->last ? &spool->last->next : &spool->first) = block;
    spool->last = block;
}

void spool_replay(struct spool *spool, struct output *out)
{
    if (spool->first && !spool->decompressor)
        spool->decompressor = checked(libdeflate_alloc_decompressor());
    for (const struct spooled_block *block = spool->first; block && !out->failure;
         block = block->next) {
        out_flush(out);
        if (libdeflate_deflate_decompress(spool->decompressor, block->bytes, block->size,
                                          out->buffer, sizeof out->buffer,
                                          &out->used) != LIBDEFLATE_SUCCESS)
            out->failure = EIO;
    }
}

void spool_free(struct spool *spool)
{
    for (struct spooled_block *block = spool->first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    libdeflate_free_compressor(spool->compressor);
    libdeflate_free_decompressor(spool->decompressor);
    *spool = (struct spool){0};
}
