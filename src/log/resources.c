/* What a log says of the machine's memory, and of the limits on the process. */
#include "log/lines.h"

#include <ctype.h>

/* "12 kB", "12k", "12M" or "12". Words such as "unlimited" give 0. */
static uint64_t amount(const char *text)
{
    static const char units[] = "KMGT";
    text = past_blanks(text);
    if (!text || !isdigit((uint8_t)*text))
        return 0;
    char *rest;
    uint64_t number = strtoull(text, &rest, 10);
    const char *unit = past_blanks(rest);
    unit = *unit && (!isalpha((uint8_t)unit[1]) || unit[1] == 'B')
               ? strchr(units, toupper((uint8_t)*unit))
               : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    /* A container with no limit has one near 2^63. */
    return number < UINT64_C(1) << 60 >> shift ? number << shift : 0;
}

/* "Memory: 4k page, physical 32946384k(457052k free), swap 16777212k(14134040k free)" */
static void parse_memory(struct logged_resources *resources, const char *line)
{
    const char *physical = beyond(line, "physical ");
    if (!beyond(physical, " free)"))
        return;
    resources->ram = amount(physical);
    resources->ram_free = amount(beyond(physical, "("));
    resources->swap_free = amount(beyond(beyond(line, "swap "), "("));
    resources->swap = amount(beyond(line, "swap "));
}

static void parse_kernel_setting(uint64_t *value, const char *name, const char *line,
                                 const char *previous)
{
    if (after(line, name))
        *value = amount(beyond(line, "):"));
    else if (after(previous, name) && ends_with(previous, ":"))
        *value = amount(line);
}

void parse_resources(struct logged_resources *resources, const char *line, const char *previous)
{
    static const struct {
        const char *label;
        size_t offset;
    } plain[] = {
#define ROW(label, member) {label, offsetof(struct logged_resources, member)}
        ROW("CommitLimit:", commit_limit),
        ROW("Committed_AS:", committed),
        ROW("memory_limit_in_bytes:", container_limit),
        ROW("memory_usage_in_bytes:", container_used),
        ROW("Virtual Size:", address_used),
        ROW("maximum number of tasks:", task_limit),
        ROW("current number of tasks:", tasks),
        ROW("Total number of mappings:", mappings),
#undef ROW
    };
    const char *value;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if ((value = after(line, plain[i].label)))
            *(uint64_t *)((char *)resources + plain[i].offset) = amount(value);
    parse_kernel_setting(&resources->mapping_limit, "/proc/sys/vm/max_map_count", line, previous);
    if (after(line, "Memory: ")) {
        parse_memory(resources, line);
    } else if ((value = after(line, "MemAvailable:")) && ends_with(line, "kB")) {
        resources->has_available = true;
        resources->ram_available = amount(value);
    } else if (after(line, "rlimit")) {
        resources->address_limit = amount(beyond(line, " AS "));
        resources->process_limit = amount(beyond(line, " NPROC "));
    } else if ((value = after(line, "TotalPageFile size ")) && ends_with(line, ")")) {
        resources->commit_limit = amount(value);
        resources->committed =
            resources->commit_limit -
            min_u64(resources->commit_limit, amount(beyond(line, "AvailPageFile size ")));
    }
}
