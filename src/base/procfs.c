#include "base/procfs.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATH_SIZE = 64, CHUNK_SIZE = 16 * 1024 };

static char *read_whole(struct arena *arena, const char *path, size_t *size)
{
    char chunk[CHUNK_SIZE];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    struct text text = {.arena = arena};
    ON_OUT_OF_MEMORY(close_descriptor, &descriptor);
    ssize_t count;
    while ((count = read(descriptor, chunk, sizeof chunk)) > 0)
        text_add_bytes(&text, chunk, count);
    text_add(&text, "");
    close(descriptor);
    if (size)
        *size = text.length;
    return count < 0 ? NULL : text.bytes;
}

char *proc_read(struct arena *arena, int pid, const char *name, size_t *size)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return read_whole(arena, path, size);
}

bool proc_read_line(int pid, const char *name, char *line, size_t size)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t count = read(descriptor, line, size - 1);
    close(descriptor);
    line[count > 0 ? count - (line[count - 1] == '\n') : 0] = '\0';
    return count > 0;
}

bool proc_is_ours(struct error *error)
{
    char pid[sizeof "2147483647"] = "";
    if (readlink("/proc/self", pid, sizeof pid - 1) > 0 && strtol(pid, NULL, 10) == getpid())
        return true;
    return fail(error, ERROR_SYSTEM,
                "/proc is not mounted, or is that of another pid namespace; run `mount -t proc "
                "proc /proc` in this one, or run jvmscope on the host");
}

char *system_read(struct arena *arena, const char *path)
{
    return read_whole(arena, path, NULL);
}

const char *status_field(const char *status, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = status; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return "";
}

long number_in_status(const char *status, const char *key)
{
    return strtol(status_field(status, key), NULL, 10);
}

char proc_thread_state(int tid)
{
    SCRATCH_ARENA(scratch);
    const char *state = status_field(proc_read(&scratch, tid, "status", NULL), "State");
    return (char)(*state ?: 'X');
}

int_list proc_numbers(struct arena *arena, int pid, const char *directory)
{
    int_list numbers = {0};
    DIR *entries = NEEDING_MEMORY(opendir(arena_format(arena, "/proc/%d/%s", pid, directory)));
    if (!entries)
        return numbers;
    ON_OUT_OF_MEMORY(closedir, entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_name[0] != '.')
            LIST_ADD(arena, &numbers, (int)strtol(entry->d_name, NULL, 10));
    closedir(entries);
    return numbers;
}

tid_list proc_threads(struct arena *arena, int pid)
{
    return proc_numbers(arena, pid, "task");
}

int proc_living_thread(int pid)
{
    SCRATCH_ARENA(scratch);
    tid_list tids = proc_threads(&scratch, pid);
    LIST_EACH (tid, &tids)
        if (!state_is_dead(proc_thread_state(*tid)))
            return *tid;
    return 0;
}
