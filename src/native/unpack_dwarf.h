/*
 * libdw inflates every compressed section of a debug file with zlib as it opens it. For the C
 * library's, which is on every stack, that takes longer than all the rest of a command.
 */
#pragma once

#include "target/local_file.h"

/*
 * Makes an ELF file in memory that holds just the sections that source lines need, inflated.
 * False when there is nothing to gain: the file's own sections are not compressed with zlib.
 */
bool unpack_dwarf(Elf *elf, struct local_file *unpacked);
