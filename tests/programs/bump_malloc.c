/* A malloc to preload in the C library's place. It never reuses a block. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

static uintptr_t next;

void *memalign(size_t alignment, size_t size)
{
    if (!next)
        next = (uintptr_t)mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    uintptr_t start = __atomic_fetch_add(&next, size + sizeof size + alignment, __ATOMIC_RELAXED);
    size_t *block = (size_t *)((start + sizeof size + alignment - 1) & ~(alignment - 1));
    block[-1] = size;
    return block;
}

void *malloc(size_t size)
{
    return memalign(16, size);
}

void *calloc(size_t count, size_t size)
{
    return memalign(16, count * size);
}

void *realloc(void *old, size_t size)
{
    size_t had = old ? ((size_t *)old)[-1] : 0;
    return had ? memcpy(memalign(16, size), old, had < size ? had : size) : memalign(16, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = memalign(alignment, size);
    return 0;
}

void free(void *block)
{
}
