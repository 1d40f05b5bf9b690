#include "run/procfs.h"

#include <jvmscope/jvmscope.h>

#include <ctype.h>
#include <dirent.h>

char *proc_text(pid_t pid, const char *name, size_t *size)
{
    OWNED_TEXT path = formatted("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL, block[BUFSIZ];
    size_t length = 0;
    FILE *copy = checked(open_memstream(&text, &length));
    for (size_t count; (count = fread(block, 1, sizeof block, file));)
        fwrite(block, 1, count, copy);
    fclose(copy);
    fclose(file);
    if (size)
        *size = length;
    return checked(text);
}

int *proc_numbers(pid_t pid, const char *directory)
{
    OWNED_TEXT path = formatted("/proc/%d/%s", pid, directory);
    DIR *entries = opendir(path);
    int *numbers = checked(malloc(sizeof *numbers));
    size_t count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!isdigit((unsigned char)entry->d_name[0]))
            continue;
        numbers[count++] = (int)strtol(entry->d_name, NULL, 10);
        numbers = checked(reallocarray(numbers, count + 1, sizeof *numbers));
    }
    if (entries)
        closedir(entries);
    numbers[count] = -1;
    return numbers;
}

long status_number(const char *status, const char *label)
{
    OWNED_TEXT wanted = formatted("\n%s:", label);
    const char *found = status ? strstr(status, wanted) : NULL;
    return found ? strtol(found + strlen(wanted), NULL, 10) : 0;
}

long proc_status_number(pid_t pid, const char *label)
{
    OWNED_TEXT status = proc_text(pid, "status", NULL);
    return status_number(status, label);
}

bool proc_catches_signal(pid_t pid, int signal)
{
    static const char label[] = "\nSigCgt:";
    OWNED_TEXT status = proc_text(pid, "status", NULL);
    const char *found = status ? strstr(status, label) : NULL;
    return found && strtoull(found + strlen(label), NULL, 16) >> (signal - 1) & 1;
}

/* With an address, only the mapping that holds it counts. */
static char *find_mapped_file(pid_t pid, uint64_t address, bool (*matches)(const char *path))
{
    OWNED_TEXT maps = proc_text(pid, "maps", NULL);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        char *dash, *path = strchr(line, '/');
        uint64_t start = strtoull(line, &dash, 16);
        if (path && (!address || (start <= address && address < strtoull(dash + 1, NULL, 16))) &&
            matches(path))
            return formatted("%s", path);
    }
    return NULL;
}

char *proc_mapped_file(pid_t pid, bool (*matches)(const char *path))
{
    return find_mapped_file(pid, 0, matches);
}

bool proc_has_jvm(pid_t pid)
{
    OWNED_TEXT path = proc_mapped_file(pid, jvmscope_is_vm_library);
    return path;
}

static bool is_c_library(const char *path)
{
    const char *name = file_name_of(path);
    return has_prefix(name, "libc.so") || has_prefix(name, "libc-") ||
           has_prefix(name, "libpthread") || has_prefix(name, "ld-musl");
}

bool proc_is_c_library(pid_t pid, uint64_t address)
{
    OWNED_TEXT path = find_mapped_file(pid, address, is_c_library);
    return path;
}

uint64_t proc_stat_field(pid_t pid, enum stat_field number)
{
    enum { NAME = 2 }; /* which may hold anything, and ends at the last bracket */
    OWNED_TEXT stat = proc_text(pid, "stat", NULL);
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

char *proc_variable(pid_t pid, const char *name)
{
    size_t size = 0;
    OWNED_TEXT variables = proc_text(pid, "environ", &size);
    OWNED_TEXT wanted = formatted("%s=", name);
    for (size_t at = 0; at < size; at += strlen(variables + at) + 1)
        if (has_prefix(variables + at, wanted))
            return formatted("%s", variables + at + strlen(wanted));
    return NULL;
}
