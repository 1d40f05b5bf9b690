/*
 * Makes allocations fail. Preload it and set FAIL_ALLOCATION=N, or call fail_allocation(). Only
 * those of jvmscope and its libraries count, since a host such as gdb would die of its own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);

/* Once the allocation with this number has failed, so do the rest, if `lasting`. 0 is none. */
static atomic_long doomed, counted;
static bool lasting, every_caller;
atomic_long allocated_bytes;

static bool is_ours(void *caller)
{
    static const char *const names[] = {"/libjvmscope", "/gdb_bridge", "/libjansson",
                                        "/libdeflate"};
    struct dl_find_object object;
    if (_dl_find_object(caller, &object) != 0)
        return false;
    const char *name = object.dlfo_link_map->l_name;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strstr(name, names[i]))
            return true;
    /* libdw does not check all of its own, and is given room beforehand instead. */
    return every_caller && !strstr(name, "/libdw") && !strstr(name, "/ld-linux");
}

/* Returns how many were counted since the last call. */
long fail_allocation(long number, bool for_good, bool of_any_caller)
{
    doomed = 0;
    long count = atomic_exchange(&counted, 0);
    lasting = for_good;
    every_caller = of_any_caller;
    doomed = number;
    return count;
}

__attribute__((constructor)) static void obey_environment(void)
{
    const char *number = getenv("FAIL_ALLOCATION");
    if (number)
        fail_allocation(strtol(number, NULL, 10), true, true);
}

static bool fails(void *caller)
{
    if (!doomed || !is_ours(caller))
        return false;
    long number = ++counted;
    bool failing = lasting ? number >= doomed : number == doomed;
    if (failing)
        errno = ENOMEM;
    return failing;
}

static void *booked(void *memory)
{
    allocated_bytes += (long)malloc_usable_size(memory);
    return memory;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : booked(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : booked(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    if (size && fails(__builtin_return_address(0)))
        return NULL;
    allocated_bytes -= (long)malloc_usable_size(ptr);
    return booked(__libc_realloc(ptr, size));
}

void free(void *ptr)
{
    allocated_bytes -= (long)malloc_usable_size(ptr);
    __libc_free(ptr);
}
