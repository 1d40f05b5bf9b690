#include "analysis/heap/graph/storage.h"

#include "base/procfs.h"
#include "target/core/scratch_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

enum { KILOBYTE = 1024, MEGABYTE = 1 << 20, WORTH_HUGE_PAGES = 8 << 20 };

/* The page cache in a group can be given back, so only its anonymous memory counts as used. */
static uint64_t room_in_group(struct arena *arena, const char *directory, bool is_unified)
{
    const char *limit =
        system_read(arena, arena_format(arena, "%s/%s", directory,
                                        is_unified ? "memory.max" : "memory.limit_in_bytes"));
    const char *usage = system_read(arena, arena_format(arena, "%s/memory.stat", directory));
    const char *line = usage && !is_unified ? strstr(usage, "total_rss ") : usage;
    uint64_t most = limit ? strtoull(limit, NULL, 10) : 0;
    uint64_t used = line ? strtoull(line + strcspn(line, " "), NULL, 10) : 0;
    return most ? most - min_u64(used, most) : UINT64_MAX;
}

/* Any group above ours may have the limit, and a container sees its own at the top. */
static uint64_t room_in_container(struct arena *arena)
{
    static const char older[] = ":memory:", unified[] = "0::";
    const char *groups = system_read(arena, "/proc/self/cgroup") ?: "";
    const char *found = strstr(groups, older);
    bool is_unified = !found;
    found = found ?: strstr(groups, unified);
    const char *name = found ? found + strlen(is_unified ? unified : older) : "";
    const char *top = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    char *directory = arena_format(arena, "%s%.*s/", top, (int)strcspn(name, "\n"), name);
    uint64_t room = UINT64_MAX;
    for (char *slash; (slash = strrchr(directory + strlen(top), '/'));) {
        *slash = '\0';
        room = min_u64(room, room_in_group(arena, directory, is_unified));
    }
    return room;
}

static uint64_t available_memory(void)
{
    SCRATCH_ARENA(scratch);
    uint64_t room = room_in_container(&scratch);
    const char *system = system_read(&scratch, "/proc/meminfo");
    if (system)
        room = min_u64(room, (uint64_t)number_in_status(system, "MemAvailable") * KILOBYTE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const char *status = system_read(&scratch, "/proc/self/status");
        uint64_t used = status ? (uint64_t)number_in_status(status, "VmData") * KILOBYTE : 0;
        room = min_u64(room, limit.rlim_cur - min_u64(used, limit.rlim_cur));
    }
    return room;
}

bool storage_plan(struct storage *storage, uint64_t bytes, struct error *error)
{
    uint64_t memory = available_memory();
    storage->in_files = bytes > memory;
    if (!storage->in_files)
        return true;
    struct scratch_file file;
    struct statvfs disk;
    bool fits = scratch_file_open(&file) && fstatvfs(file.descriptor, &disk) == 0 &&
                bytes / disk.f_frsize < disk.f_bavail;
    scratch_file_close(&file);
    return fits || fail(error, ERROR_SYSTEM,
                        "the heap's graph needs %" PRIu64 " MB, but %" PRIu64
                        " MB of memory are free, and %s cannot take it; set TMPDIR to a directory "
                        "that can",
                        bytes / MEGABYTE + 1, memory / MEGABYTE, file.directory);
}

/* The blocks are claimed at once: a write through a mapping to a full disk would be a signal. */
static void *map_file(size_t size)
{
    struct scratch_file file;
    void *bytes = MAP_FAILED;
    if (scratch_file_open(&file) && posix_fallocate(file.descriptor, 0, (off_t)size) == 0)
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
    scratch_file_close(&file);
    return bytes;
}

static void *map_memory(size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes != MAP_FAILED && size >= WORTH_HUGE_PAGES)
        madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

void *storage_take(struct storage *storage, uint64_t size)
{
    size = max_u64(size, 1);
    for (size_t i = 0; i < MAX_STORED_ARRAYS; i++) {
        if (storage->arrays[i].bytes)
            continue;
        void *bytes = storage->in_files ? map_file(size) : map_memory(size);
        if (bytes == MAP_FAILED)
            break;
        storage->arrays[i] = (struct stored_array){bytes, size};
        return bytes;
    }
    out_of_memory();
}

void storage_release(struct storage *storage, void *array)
{
    for (size_t i = 0; array && i < MAX_STORED_ARRAYS; i++) {
        if (storage->arrays[i].bytes == array) {
            munmap(array, storage->arrays[i].size);
            storage->arrays[i].bytes = NULL;
        }
    }
}

void storage_close(struct storage *storage)
{
    for (size_t i = 0; i < MAX_STORED_ARRAYS; i++)
        storage_release(storage, storage->arrays[i].bytes);
}
