#include "command/spool.h"

#include "base/worker.h"
#include "command/output.h"

#include <errno.h>
#include <libdeflate.h>
#include <semaphore.h>

enum { FASTEST_LEVEL = 1, SLOTS = 16 };

struct block {
    struct block *next;
    size_t size;
    char bytes[];
};

struct slot {
    size_t size; /* 0 ends the worker */
    char bytes[OUTPUT_BUFFER_SIZE];
};

struct spool {
    struct slot slots[SLOTS]; /* a ring, of what is still to be compressed */
    size_t added;
    sem_t filled, emptied;
    pthread_t worker;
    bool working;

    /* The worker's, while there is one. */
    struct libdeflate_compressor *compressor;
    struct block *first, **end;
    bool lacks_memory;
};

static void compress(struct spool *spool, const char *bytes, size_t size)
{
    size_t room = libdeflate_deflate_compress_bound(spool->compressor, size);
    struct block *block = spool->lacks_memory ? NULL : malloc(sizeof *block + room);
    spool->lacks_memory = !block;
    if (!block)
        return;
    block->next = NULL;
    block->size = libdeflate_deflate_compress(spool->compressor, bytes, size, block->bytes, room);
    struct block *shrunk = realloc(block, sizeof *block + block->size);
    *spool->end = shrunk ? shrunk : block;
    spool->end = &(*spool->end)->next;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *compress_slots(void *argument)
{
    struct spool *spool = argument;
    for (size_t taken = 0;; taken++) {
        await(&spool->filled);
        const struct slot *slot = &spool->slots[taken % SLOTS];
        if (!slot->size)
            return NULL;
        compress(spool, slot->bytes, slot->size);
        sem_post(&spool->emptied);
    }
}

struct spool *spool_open(void)
{
    struct spool *spool = checked(calloc(1, sizeof *spool));
    spool->compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    if (!spool->compressor) {
        free(spool);
        return checked(NULL);
    }
    spool->end = &spool->first;
    sem_init(&spool->filled, 0, 0);
    sem_init(&spool->emptied, 0, SLOTS);
    spool->working = start_worker(&spool->worker, compress_slots, spool) == 0;
    return spool;
}

void spool_add(struct spool *spool, const char *bytes, size_t size)
{
    if (!spool->working) {
        compress(spool, bytes, size);
        return;
    }
    await(&spool->emptied);
    struct slot *slot = &spool->slots[spool->added++ % SLOTS];
    slot->size = size;
    memcpy(slot->bytes, bytes, size);
    sem_post(&spool->filled);
}

static void end_worker(struct spool *spool)
{
    if (spool->working) {
        spool_add(spool, "", 0);
        pthread_join(spool->worker, NULL);
    }
    spool->working = false;
}

void spool_replay(struct spool *spool, struct output *out)
{
    end_worker(spool);
    struct libdeflate_decompressor *inflater =
        checked(spool->lacks_memory ? NULL : libdeflate_alloc_decompressor());
    for (const struct block *block = spool->first; block && !out->failure; block = block->next) {
        out_flush(out);
        if (libdeflate_deflate_decompress(inflater, block->bytes, block->size, out->buffer,
                                          sizeof out->buffer, &out->used) != LIBDEFLATE_SUCCESS)
            out->failure = EIO;
    }
    libdeflate_free_decompressor(inflater);
}

void spool_free(struct spool **owner)
{
    struct spool *spool = *owner;
    *owner = NULL;
    if (!spool)
        return;
    end_worker(spool);
    for (struct block *block = spool->first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    libdeflate_free_compressor(spool->compressor);
    sem_destroy(&spool->filled);
    sem_destroy(&spool->emptied);
    free(spool);
}
