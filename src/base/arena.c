#include "base/arena.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK_SIZE = 4096,
    LARGEST_SMALL_BLOCK = 512 << 10,
    HUGE_PAGE_SIZE = 2 << 20
};

/* The first is gcc's way to say so, and the second is clang's. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { RED_ZONE = 16 };
#else
enum { RED_ZONE = 0 };
#endif

struct arena_block {
    struct arena_block *next;
    size_t size : 63, is_mapped : 1;
    char bytes[];
};

void *zeroed_memory(size_t size)
{
    void *memory = size < SIZE_MAX / 2 ? calloc(1, size) : NULL;
    if (!memory)
        out_of_memory();
    return memory;
}

static char *link_block(struct arena *arena, struct arena_block *block, size_t size)
{
    block->next = arena->blocks;
    block->size = size;
    arena->blocks = block;
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
    return block->bytes;
}

static char *add_block(struct arena *arena, size_t size)
{
    return link_block(arena, zeroed_memory(sizeof(struct arena_block) + size), size);
}

/*
 * Faulting in small pages would take longer than the work that fills them. It is mapped, since
 * malloc cannot use an aligned block again once it is freed between others, and so only grows.
 */
static struct arena_block *map_huge_page(void)
{
    char *room = mmap(NULL, 2 * (size_t)HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)room % HUGE_PAGE_SIZE;
    if (before)
        munmap(room, before);
    munmap(room + before + HUGE_PAGE_SIZE, HUGE_PAGE_SIZE - before);
    struct arena_block *block = (struct arena_block *)(room + before);
    madvise(block, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    block->is_mapped = true;
    return block;
}

static struct arena_block *stock;
static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;

static struct arena_block *take_from_stock(void)
{
    pthread_mutex_lock(&stock_lock);
    struct arena_block *block = stock;
    stock = block ? block->next : NULL;
    pthread_mutex_unlock(&stock_lock);
    return block;
}

void arenas_stock_up(size_t size)
{
    for (struct arena_block *block; size >= HUGE_PAGE_SIZE && (block = map_huge_page());
         size -= HUGE_PAGE_SIZE) {
        pthread_mutex_lock(&stock_lock);
        block->next = stock;
        stock = block;
        pthread_mutex_unlock(&stock_lock);
    }
}

void arenas_drop_stock(void)
{
    for (struct arena_block *block; (block = take_from_stock());)
        munmap(block, HUGE_PAGE_SIZE);
}

static char *add_huge_page(struct arena *arena)
{
    struct arena_block *block = take_from_stock() ?: map_huge_page();
    if (!block)
        out_of_memory();
    return link_block(arena, block, HUGE_PAGE_SIZE - sizeof *block);
}

static void grow(struct arena *arena, size_t needed)
{
    size_t size =
        max_u64(arena->blocks ? 2 * (size_t)arena->blocks->size : FIRST_BLOCK_SIZE, needed);
    arena->next = size > LARGEST_SMALL_BLOCK ? add_huge_page(arena) : add_block(arena, size);
    arena->end = arena->next + arena->blocks->size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t padded = align_up(min_u64(size, SIZE_MAX / 2) + RED_ZONE, ALIGNMENT);
    char *bytes;
    if (padded > LARGEST_SMALL_BLOCK / 2) {
        bytes = add_block(arena, padded);
    } else {
        if (!arena->next || padded > (size_t)(arena->end - arena->next))
            grow(arena, padded);
        bytes = arena->next;
        arena->next += padded;
    }
    ASAN_UNPOISON_MEMORY_REGION(bytes, size);
    return bytes;
}

void *arena_alloc_huge(struct arena *arena, size_t size)
{
    size = align_up(min_u64(size, SIZE_MAX / 2), HUGE_PAGE_SIZE);
    char *bytes = arena_alloc(arena, size + HUGE_PAGE_SIZE);
    bytes += -(uintptr_t)bytes % HUGE_PAGE_SIZE;
    madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_substring(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    int written = vsnprintf(usual, sizeof usual, format, arguments);
    size_t length = written < 0 ? 0 : (size_t)written;
    char *text = arena_alloc(arena, length + 1);
    if (length < sizeof usual)
        memcpy(text, usual, length);
    else
        vsnprintf(text, length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_clear(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        if (arena->blocks->is_mapped) {
            ASAN_UNPOISON_MEMORY_REGION(arena->blocks, HUGE_PAGE_SIZE);
            munmap(arena->blocks, HUGE_PAGE_SIZE);
        } else {
            free(arena->blocks);
        }
        arena->blocks = next;
    }
    *arena = (struct arena){0};
}
