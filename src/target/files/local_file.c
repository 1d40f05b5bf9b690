#include "target/files/local_file.h"

#include "base/rescue.h"
#include "target/files/file_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_regular(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : ENODEV;
    return S_ISREG(status->st_mode);
}

bool local_file_map(struct local_file *file, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !is_regular(&status))
        return false;
    if (status.st_size == 0)
        return true;
    void *bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                       descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    file->bytes = bytes;
    file->size = status.st_size;
    if (file_watch_begin(file, &status))
        return true;
    local_file_close(file);
    errno = ENOMEM;
    return false;
}

int open_regular_file(const char *path)
{
    /* A core can name any path, and merely opening a device or a pipe has effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !is_regular(&status))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool local_file_open(struct local_file *file, const char *path)
{
    *file = (struct local_file){.path = path};
    int descriptor = open_regular_file(path);
    if (descriptor < 0)
        return false;
    bool mapped = local_file_map(file, descriptor);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return mapped;
}

void local_file_close(struct local_file *file)
{
    file_watch_end(file);
    if (file->bytes)
        munmap(file->bytes, file->size);
    *file = (struct local_file){0};
}

Elf *local_file_elf(const struct local_file *file)
{
    elf_version(EV_CURRENT);
    Elf *elf = file->bytes ? NEEDING_MEMORY(elf_memory((char *)file->bytes, file->size)) : NULL;
    if (elf && elf_kind(elf) == ELF_K_ELF)
        return elf;
    elf_end(elf);
    return NULL;
}

const uint8_t *local_file_bytes(const struct local_file *file, uint64_t offset, uint64_t size)
{
    bool inside = file->bytes && offset <= file->size && size <= file->size - offset;
    return inside ? file->bytes + offset : NULL;
}

bool is_file_with_contents(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
