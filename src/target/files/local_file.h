/* Files of this machine, mapped whole. */
#pragma once

#include "target/target.h"

#include <gelf.h>

/* For reading; -1 and errno on failure. */
int open_regular_file(const char *path);
/* Only a regular file is mapped. On failure, errno says why. The path is not copied. */
bool local_file_open(struct local_file *file, const char *path);
/* The same for a file that is open. It leaves the path as it is. */
bool local_file_map(struct local_file *file, int descriptor);
void local_file_close(struct local_file *file);

/* NULL when the bytes are no ELF file. The caller ends it with elf_end. */
Elf *local_file_elf(const struct local_file *file);
/* The `size` bytes at an offset, or NULL when the file ends before them. */
const uint8_t *local_file_bytes(const struct local_file *file, uint64_t offset, uint64_t size);

/* The kernel's own files, a read of which can wait for ever, are regular but have no size. */
bool is_file_with_contents(const char *path);
/* Both paths lead to one file or directory. */
bool is_same_file(const char *a, const char *b);
