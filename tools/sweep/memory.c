#include "sweep/memory.h"

#include "base/procfs.h"
#include "command/output.h"

#include <unistd.h>

/* Versions 2 and 1: what precedes the group's path in /proc/PID/cgroup, and where its limit is. */
static const struct hierarchy {
    const char *label, *mount, *file;
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max"},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

static void lower_to_file(uint64_t *bytes, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char text[sizeof "18446744073709551615\n"];
    uint64_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (limit && limit < *bytes)
        *bytes = limit;
    fclose(file);
}

/* Lowers `bytes` to the limit of the control group and of each of its ancestors. */
static void lower_to_group(uint64_t *bytes, const struct hierarchy *hierarchy, const char *group)
{
    for (int length = 0;; length++) {
        bool is_last = group[length] == '\n' || !group[length];
        if (is_last || group[length] == '/') {
            OWNED_TEXT path =
                formatted("%s%.*s/%s", hierarchy->mount, length, group, hierarchy->file);
            lower_to_file(bytes, path);
        }
        if (is_last)
            return;
    }
}

uint64_t usable_megabytes(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    SCRATCH_ARENA(scratch);
    const char *groups = proc_read(&scratch, getpid(), "cgroup", NULL);
    for (size_t i = 0; groups && i < COUNT_OF(hierarchies); i++) {
        const char *line = strstr(groups, hierarchies[i].label);
        if (line)
            lower_to_group(&bytes, &hierarchies[i], line + strlen(hierarchies[i].label));
    }
    return bytes >> 20;
}
