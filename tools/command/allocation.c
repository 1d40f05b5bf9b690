#include "command/allocation.h"

#include <errno.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

/* In the other models, a thread's first use allocates, and aborts if it cannot. */
static __thread jmp_buf *rescue __attribute__((tls_model("initial-exec")));

void *checked(void *allocation)
{
    if (allocation)
        return allocation;
    if (rescue)
        _longjmp(*rescue, 1);
    fputs("jvmscope: " OUT_OF_MEMORY "\n", stderr);
    exit(EXIT_FAILURE);
}

char *escaped_if_needed(const char *text, enum jvmscope_escape_mode mode)
{
    char *escaped = jvmscope_escape(text, mode);
    if (errno != ENOMEM)
        return escaped;
    free(escaped);
    return checked(NULL);
}

static void *checked_malloc(size_t size)
{
    return checked(malloc(size));
}

static bool completes(void (*work)(void *), void *argument, jmp_buf *jump)
{
    if (_setjmp(*jump))
        return false;
    work(argument);
    return true;
}

bool run_within_memory(void (*work)(void *), void *argument)
{
    json_malloc_t hosts_malloc;
    json_free_t hosts_free;
    json_get_alloc_funcs(&hosts_malloc, &hosts_free);
    json_set_alloc_funcs(checked_malloc, free);
    jmp_buf jump, *outer = rescue;
    rescue = &jump;
    bool completed = completes(work, argument, &jump);
    rescue = outer;
    json_set_alloc_funcs(hosts_malloc, hosts_free);
    return completed;
}
