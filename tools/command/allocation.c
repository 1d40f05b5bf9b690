#include "command/allocation.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

void *checked(void *allocation)
{
    if (!allocation)
        out_of_memory();
    return allocation;
}

char *escaped_if_needed(const char *text, enum jvmscope_escape_mode mode)
{
    char *escaped = jvmscope_escape(text, mode);
    if (errno != ENOMEM)
        return escaped;
    free(escaped);
    out_of_memory();
}

static void *checked_malloc(size_t size)
{
    return checked(malloc(size));
}

bool run_within_memory(void (*work)(void *), void *argument)
{
    json_malloc_t hosts_malloc;
    json_free_t hosts_free;
    json_get_alloc_funcs(&hosts_malloc, &hosts_free);
    json_set_alloc_funcs(checked_malloc, free);
    bool completed = within_memory(work, argument);
    json_set_alloc_funcs(hosts_malloc, hosts_free);
    return completed;
}
