#include "base/new_file.h"

#include "base/write_at.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, int cause, struct error *error)
{
    if (cause == EEXIST)
        return fail(error, ERROR_SYSTEM, "%s exists; choose another name, or pass --force", path);
    if (cause == ENOSPC || cause == EDQUOT)
        return fail(error, ERROR_SYSTEM,
                    "cannot write %s: the disk is full (%s); free some space, or write to another",
                    path, strerror(cause));
    if (cause == EFBIG)
        return fail(error, ERROR_SYSTEM,
                    "cannot write %s: %s; raise `ulimit -f`, or write to another file system", path,
                    strerror(cause));
    bool denied = cause == EACCES || cause == EPERM || cause == EROFS;
    return fail(error, denied ? ERROR_DENIED : ERROR_SYSTEM,
                "cannot write %s: %s; give a path in a directory that you may write to", path,
                strerror(cause));
}

/* Takes an unused name beside the file's own. */
static int open_temporary(struct new_file *file)
{
    char *pattern;
    if (asprintf(&pattern, "%s.XXXXXX", file->path) < 0)
        out_of_memory();
    file->temporary_path = pattern;
    int descriptor = mkostemp(file->temporary_path, O_CLOEXEC);
    if (descriptor < 0) {
        free(file->temporary_path);
        file->temporary_path = NULL;
    }
    return descriptor;
}

bool new_file_open(struct new_file *file, const char *path, bool overwrite, struct error *error)
{
    *file = (struct new_file){.descriptor = -1, .path = path, .overwrite = overwrite};
    struct stat status;
    if (lstat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return fail(error, ERROR_SYSTEM,
                        "%s exists and is no regular file; choose another name", path);
        if (!overwrite)
            return cannot_write(path, EEXIST, error);
    } else if (errno != ENOENT || !*path) {
        return cannot_write(path, errno, error);
    }
    SCRATCH_ARENA(scratch);
    /* An unnamed file vanishes however the program ends, but only /proc can give it a name. */
    bool has_proc = access("/proc/self/fd", F_OK) == 0;
    if (has_proc)
        file->descriptor = open(dirname(arena_string(&scratch, path)),
                                O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file->descriptor < 0 && (!has_proc || errno == EOPNOTSUPP || errno == EISDIR))
        file->descriptor = open_temporary(file);
    return file->descriptor >= 0 || cannot_write(path, errno, error);
}

bool new_file_in_memory(struct new_file *file, const char *name, struct error *error)
{
    *file = (struct new_file){.descriptor = memfd_create("jvmscope", MFD_CLOEXEC), .path = name};
    SCRATCH_ARENA(scratch);
    if (file->descriptor >= 0 && access(new_file_own_path(file, &scratch), R_OK) == 0)
        return true;
    fail(error, ERROR_SYSTEM, "cannot hold %s in memory: %s; that takes memfd_create and /proc",
         name, strerror(errno));
    new_file_discard(file);
    return false;
}

const char *new_file_own_path(const struct new_file *file, struct arena *arena)
{
    return arena_format(arena, "/proc/self/fd/%d", file->descriptor);
}

bool new_file_write(const struct new_file *file, uint64_t offset, const void *bytes, size_t size,
                    struct error *error)
{
    return write_at(file->descriptor, offset, bytes, size) ||
           cannot_write(file->path, errno, error);
}

bool new_file_write_sparse(const struct new_file *file, uint64_t offset, const void *bytes,
                           size_t size, struct error *error)
{
    if (!size)
        return true;
    /* The last byte is always written, since a hole does not make a file longer. */
    if (!write_sparse_at(file->descriptor, offset, bytes, size - 1))
        return cannot_write(file->path, errno, error);
    return new_file_write(file, offset + size - 1, (const uint8_t *)bytes + size - 1, 1, error);
}

static bool link_unnamed(const struct new_file *file, const char *path)
{
    SCRATCH_ARENA(scratch);
    const char *self = new_file_own_path(file, &scratch);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* A link never replaces a file, and a rename needs a name to start from. */
static bool give_name(struct new_file *file)
{
    if (!file->temporary_path) {
        if (link_unnamed(file, file->path))
            return true;
        int placeholder = errno == EEXIST && file->overwrite ? open_temporary(file) : -1;
        if (placeholder < 0)
            return false;
        close(placeholder);
        if (unlink(file->temporary_path) != 0 || !link_unnamed(file, file->temporary_path))
            return false;
    }
    if (file->overwrite)
        return rename(file->temporary_path, file->path) == 0;
    return renameat2(AT_FDCWD, file->temporary_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && link(file->temporary_path, file->path) == 0);
}

bool new_file_keep(struct new_file *file, struct error *error)
{
    /* A network file system reports a full disk only when a descriptor is closed. */
    int copy = dup(file->descriptor);
    bool kept = (copy >= 0 && close(copy) == 0 && give_name(file)) ||
                cannot_write(file->path, errno, error);
    new_file_discard(file);
    return kept;
}

void new_file_discard(struct new_file *file)
{
    if (file->temporary_path)
        unlink(file->temporary_path);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->temporary_path);
    *file = (struct new_file){.descriptor = -1};
}
