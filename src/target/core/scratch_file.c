#include "target/core/scratch_file.h"

#include "base/write_at.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Each takes two of the 65,530 mappings that a process may have. */
enum { MAX_COVERED_HOLES = 20000 };

/* For a file system without O_TMPFILE, such as a container's overlay before Linux 6.10. */
static int open_and_unlink(const char *directory)
{
    SCRATCH_ARENA(scratch);
    char *path = arena_format(&scratch, "%s/jvmscope-XXXXXX", directory);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return descriptor;
}

bool scratch_file_open(struct scratch_file *file)
{
    /* /tmp is often memory, and cores are large. */
    const char *usual = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    const char *chosen = getenv("TMPDIR");
    *file = (struct scratch_file){.directory = chosen && *chosen ? chosen : usual};
    file->descriptor =
        open(file->directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file->descriptor < 0 && errno == EOPNOTSUPP)
        file->descriptor = open_and_unlink(file->directory);
    return file->descriptor >= 0;
}

bool scratch_file_append(struct scratch_file *file, const uint8_t *bytes, size_t size)
{
    file->size += size;
    return write_sparse_at(file->descriptor, file->size - size, bytes, size);
}

/* tmpfs allocates a page even to read a hole through a mapping, and raises SIGBUS once full. */
static void cover_holes(int descriptor, const struct local_file *mapped)
{
    off_t size = (off_t)mapped->size, data = 0;
    for (int count = 0; count < MAX_COVERED_HOLES && data < size; count++) {
        off_t hole = lseek(descriptor, data, SEEK_HOLE);
        if (hole < 0 || hole >= size)
            return;
        data = lseek(descriptor, hole, SEEK_DATA);
        data = data < 0 ? size : data;
        if (mmap(mapped->bytes + hole, data - hole, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
            return;
    }
}

bool scratch_file_map(const struct scratch_file *file, struct local_file *mapped)
{
    if (ftruncate(file->descriptor, (off_t)file->size) != 0 ||
        !local_file_map(mapped, file->descriptor))
        return false;
    struct statfs system;
    if (fstatfs(file->descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC)
        cover_holes(file->descriptor, mapped);
    return true;
}

void scratch_file_close(struct scratch_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
}
