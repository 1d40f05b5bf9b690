/* The headers of an ELF file as the target has it loaded. */
#pragma once

#include "target/files/debug_server.h"
#include "target/target.h"

#include <elf.h>

enum { MAX_ELF_SEGMENTS = 64, MAX_NOTES_SIZE = 1024 };

struct loaded_elf {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_ELF_SEGMENTS];
    size_t segment_count;
    addr_t bias; /* added to the file's addresses */
    addr_t end;  /* of the last segment in the target, with its zeroed part */
};

/* Where a byte of the file is. patchelf moves the program headers to a segment at the far end. */
addr_t loaded_file_address(const struct target *target, addr_t start, uint64_t offset);

/* From the target's own memory, where the file's first byte is at `start`. */
bool loaded_elf_read(const struct target *target, addr_t start, struct loaded_elf *elf);
/* As it would be if this file were loaded there. */
bool loaded_elf_of_file(const struct local_file *file, addr_t start, struct loaded_elf *elf);
/* Where the target has only the first header: from the file, if that header is the file's. */
bool loaded_elf_complete(const struct target *target, const struct local_file *file, addr_t start,
                         struct loaded_elf *elf);
/* The loadable segment whose pages hold the target address, or NULL. */
const Elf64_Phdr *loaded_elf_segment_at(const struct loaded_elf *elf, addr_t address,
                                        uint64_t page_size);
/* The first, or NULL. */
const Elf64_Phdr *loaded_elf_segment_of_type(const struct loaded_elf *elf, unsigned type);

/*
 * glibc's loader turns the offsets in a dynamic section into addresses. To write over a file that
 * is mapped makes the kernel drop every page of it, even those that the process had changed.
 */
enum linkage {
    LINKAGE_UNKNOWN,
    LINKAGE_DONE,
    LINKAGE_ABSENT, /* the section is as in a file, or is not where the headers say */
};

enum linkage loaded_elf_linkage(const struct target *target, const struct mapping *first);

struct build_id build_id_in_notes(const uint8_t *notes, size_t size);
/* A copy in the arena, from the target's own memory. */
struct build_id loaded_elf_build_id(const struct target *target, struct arena *arena,
                                    const struct loaded_elf *elf);

/* The mapping that holds the start of the file that this one is a part of, or NULL. */
const struct mapping *first_mapping_of_file(const struct target *target,
                                            const struct mapping *mapping);
bool mappings_share_file(const struct mapping *a, const struct mapping *b);
