/*
 * libdw inflates every compressed section of a debug file with zlib as it opens it. For the C
 * library's, which is on every stack, that takes longer than all the rest of a command.
 */
#pragma once

#include "target/files/local_file.h"

#include <elfutils/libdw.h>

struct unpacking;

/*
 * Starts to make an ELF file in memory with just the sections that source lines need, inflated.
 * Another thread begins with the largest. NULL when the file's DWARF is not compressed with zlib.
 * Unless `last_expected` is 0, the units well after that address's wait until they are asked for.
 */
struct unpacking *unpack_dwarf(struct arena *arena, Elf *elf, addr_t last_expected);
/* Finishes the file. */
Elf *unpacked_elf(struct unpacking *unpacking);
/* Adds to that file the lists of where variables are, which lines do without. */
void unpack_locations(struct unpacking *unpacking);
/*
 * DWARF whose first unit is the one that has the address: libdw indexes every unit before the one
 * that it is asked for, and the C library has thousands. References to other units are void in it.
 * NULL when only the whole file will do.
 */
Dwarf *unpacked_from_unit(struct unpacking *unpacking, addr_t address);
void unpacking_close(struct unpacking *unpacking);
