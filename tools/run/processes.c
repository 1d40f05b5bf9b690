#include "run/processes.h"

#include "base/text.h"

#include <jvmscope/jvmscope.h>

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

long proc_status_number(pid_t pid, const char *label)
{
    SCRATCH_ARENA(scratch);
    return number_in_status(proc_read(&scratch, pid, "status", NULL), label);
}

bool proc_catches_signal(pid_t pid, int signal)
{
    SCRATCH_ARENA(scratch);
    const char *mask = status_field(proc_read(&scratch, pid, "status", NULL), "SigCgt");
    return strtoull(mask, NULL, 16) >> (signal - 1) & 1;
}

/* With an address, only the mapping that holds it counts. */
static const char *find_mapped_file(struct arena *arena, pid_t pid, uint64_t address,
                                    bool (*matches)(const char *path))
{
    char *maps = proc_read(arena, pid, "maps", NULL);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        char *dash, *path = strchr(line, '/');
        uint64_t start = strtoull(line, &dash, 16);
        if (path && (!address || (start <= address && address < strtoull(dash + 1, NULL, 16))) &&
            matches(path))
            return path;
    }
    return NULL;
}

const char *proc_mapped_file(struct arena *arena, pid_t pid, bool (*matches)(const char *path))
{
    return find_mapped_file(arena, pid, 0, matches);
}

bool proc_has_jvm(pid_t pid)
{
    SCRATCH_ARENA(scratch);
    return proc_mapped_file(&scratch, pid, jvmscope_is_vm_library);
}

static bool is_c_library(const char *path)
{
    const char *name = file_name_of(path);
    return starts_with(name, "libc.so") || starts_with(name, "libc-") ||
           starts_with(name, "libpthread") || starts_with(name, "ld-musl");
}

bool proc_is_c_library(pid_t pid, uint64_t address)
{
    SCRATCH_ARENA(scratch);
    return find_mapped_file(&scratch, pid, address, is_c_library);
}

uint64_t proc_stat_field(pid_t pid, enum stat_field number)
{
    enum { NAME = 2 }; /* the name field may hold spaces, and ends at the last ')' */
    SCRATCH_ARENA(scratch);
    const char *stat = proc_read(&scratch, pid, "stat", NULL);
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (unsigned i = NAME; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

bool proc_is_bare_fork(pid_t pid)
{
    enum { PF_FORKNOEXEC = 0x40 };
    return proc_stat_field(pid, STAT_FLAGS) & PF_FORKNOEXEC &&
           proc_status_number(pid, "Threads") == 1;
}

bool proc_shares_our_errors(pid_t pid)
{
    SCRATCH_ARENA(scratch);
    struct stat ours, theirs;
    return fstat(STDERR_FILENO, &ours) == 0 &&
           stat(arena_format(&scratch, "/proc/%d/fd/%d", pid, STDERR_FILENO), &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

const char *proc_variable(struct arena *arena, pid_t pid, const char *name)
{
    size_t size = 0;
    const char *variables = proc_read(arena, pid, "environ", &size);
    const char *wanted = arena_format(arena, "%s=", name);
    for (size_t at = 0; variables && at < size; at += strlen(variables + at) + 1)
        if (starts_with(variables + at, wanted))
            return variables + at + strlen(wanted);
    return NULL;
}
