/* A module's ELF image: its file, or else what the target's pages hold of that. */
#pragma once

#include "base/cursor.h"
#include "target/files/loaded_elf.h"
#include "target/files/local_file.h"

struct image {
    struct local_file file; /* with no path when it was rebuilt */
    struct loaded_elf headers;
    Elf *elf; /* NULL when there is no image */
};

/* Fills in a zeroed image of the file whose first byte is at `start`. */
void image_open(struct image *image, struct target *target, addr_t start);
void image_close(struct image *image);

/* From an address of the file, without the bias, to the end of its segment. */
struct cursor image_bytes(const struct image *image, addr_t address);
/* Where the segment of that type is, without the bias, or 0. */
addr_t image_segment_address(const struct image *image, unsigned type);

/* NULL when the file has no such section, or none with contents. */
Elf_Scn *section_named(Elf *elf, const char *name);
