/*
 * Linked into a copy of libjvmscope with --wrap=target_new, this writes to the file $READ_LOG each
 * piece of a core's memory that is read: three words, for the code that read it, its address and
 * its size.
 */
#include "target/backend.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

/* Deep enough to pass the reading functions and reach the decoder and its caller. */
enum { SITE_FRAMES = 6 };

static FILE *log_file;
static struct target_backend real, spy;
static struct arena arena;
static struct map seen, counts; /* by address, and by site */
static uint64_t last_word, run_length;

/* Of a long run of words, or of the many that one site reads, a sample is enough. */
static bool is_sampled(uint64_t index)
{
    return index < 128 || index % 37 == 0;
}

static uint64_t reading_site(void)
{
    void *frames[SITE_FRAMES];
    uint64_t site = 0;
    for (int i = 0, count = backtrace(frames, SITE_FRAMES); i < count; i++)
        site = site * 31 + ((uintptr_t)frames[i] - (uintptr_t)reading_site);
    return site;
}

static void log_read(uint64_t site, addr_t address, uint64_t size)
{
    fwrite((uint64_t[]){site, address, size}, sizeof(uint64_t[3]), 1, log_file);
}

/* Lends out one word at a time, so that each new word is asked for. */
static bool spy_window_at(struct target *target, addr_t address, struct window *window)
{
    struct window whole;
    if (!real.window_at(target, address, &whole))
        return false;
    addr_t start = max_u64(address - address % WORD_SIZE, whole.start);
    uint64_t offset = start - whole.start;
    *window = (struct window){start, min_u64(WORD_SIZE, whole.size - offset), whole.bytes + offset};
    if (map_get(&seen, start))
        return true;
    map_put(&arena, &seen, start, target);
    run_length = start == last_word + WORD_SIZE ? run_length + 1 : 0;
    last_word = start;
    if (!is_sampled(run_length))
        return true;
    uint64_t site = reading_site(), *count = map_get(&counts, site);
    if (!count)
        map_put(&arena, &counts, site, count = ARENA_NEW(&arena, uint64_t));
    if (is_sampled((*count)++))
        log_read(site, start, window->size);
    return true;
}

static size_t spy_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    size_t copied = real.copy(target, address, buffer, size);
    if (copied)
        log_read(reading_site(), address, copied);
    return copied;
}

__typeof__(target_new) real_target_new __asm__("__real_target_new");
__typeof__(target_new) spying_target_new __asm__("__wrap_target_new");

void *spying_target_new(size_t size, const struct target_backend *backend,
                        const struct search_paths *paths, struct warnings *warnings)
{
    const char *path = getenv("READ_LOG");
    if (!path || !backend->window_at || log_file || !(log_file = fopen(path, "we")))
        return real_target_new(size, backend, paths, warnings);
    real = spy = *backend;
    spy.window_at = spy_window_at;
    spy.copy = spy_copy;
    return real_target_new(size, &spy, paths, warnings);
}
