#include "base/write_at.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HOLE_SIZE = 4096 };

static bool may_end_at(uint64_t end)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || end <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static bool write_all(int descriptor, uint64_t offset, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

bool write_at(int descriptor, uint64_t offset, const void *bytes, size_t size)
{
    return may_end_at(offset + size) && write_all(descriptor, offset, bytes, size);
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool write_sparse_at(int descriptor, uint64_t offset, const void *bytes, size_t size)
{
    if (!may_end_at(offset + size))
        return false;
    const uint8_t *all = bytes;
    size_t pending = 0; /* where the run that is yet to be written starts */
    for (size_t at = 0, part; at < size; at += part) {
        part = min_u64(size - at, HOLE_SIZE - (offset + at) % HOLE_SIZE);
        if (!is_zero(all + at, part))
            continue;
        if (!write_all(descriptor, offset + pending, all + pending, at - pending))
            return false;
        pending = at + part;
    }
    return pending == size ||
           write_all(descriptor, offset + pending, all + pending, size - pending);
}
