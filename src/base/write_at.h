/* Writes to a place in a file. On failure, errno says why. */
#pragma once

#include "base/common.h"

/* All of the bytes. Past `ulimit -f` it fails with EFBIG, where the kernel would kill us. */
bool write_at(int descriptor, uint64_t offset, const void *bytes, size_t size);

/* The same, but pages of zeros become holes. They do not make the file longer. */
bool write_sparse_at(int descriptor, uint64_t offset, const void *bytes, size_t size);
