/* A core file, from the kernel or from gcore. Private to this layer. */
#pragma once

#include "target/backend.h"
#include "target/files/local_file.h"

#include <sys/stat.h>

/* Stands before the name of a library whose path the core has lost. */
#define UNKNOWN_DIRECTORY "/?/"

/* What the core has of one mapping. Both sizes count from the mapping's start. */
struct stored_bytes {
    uint64_t offset;  /* in the core */
    uint64_t written; /* how many were meant to be there */
    uint64_t held;    /* how many are, which is fewer in a truncated core */
    /* From a file that is known to have what the core lacks, for target_copy too. */
    const uint8_t *stand_in;
    uint64_t stand_in_size;
    struct window
        stack; /* the part that a thread uses, if small; its bytes are read on first use */
};

struct core {
    struct target target;
    struct local_file file;
    int descriptor;              /* of the file that was named, or -1 */
    bool packing_cut_short;      /* it was compressed, and that file is truncated */
    struct stat packed_status;   /* of that file */
    struct stored_bytes *stored; /* one for each mapping */
    mapping_list file_mappings;  /* from the notes, without permissions */
    bool files_unlisted;         /* so those are the ones that could be recovered */
    addr_t vdso, program_path;
    const char *leader_name; /* the one thread whose name a core records */
    uint64_t notes_size;     /* of all segments of notes */
    size_t listed_threads;   /* over MAX_THREADS, they are not read */
    struct capture *capture; /* NULL unless it is one */
};

void core_close(struct target *target);

static inline struct stored_bytes *stored_for(const struct core *core,
                                              const struct mapping *mapping)
{
    return &core->stored[mapping - core->target.facts.mappings.items];
}

/* Maps the file, and refuses what is not a core that we can read. The caller ends the result. */
Elf *core_open_file(struct core *core, const char *path, struct error *error);
/* The refusing half of that, for the core's file or the start of it. */
Elf *core_check_file(struct core *core, const struct local_file *file, struct error *error);
/* If the core's file is compressed, replaces it with its contents. */
bool core_unpack(struct core *core, struct error *error);
/* Adds the mapped files that can be told from memory alone. */
void core_recover_files(struct core *core);
/* The path at an address, or its name in UNKNOWN_DIRECTORY if it is relative; or NULL. */
const char *core_path_at(struct core *core, addr_t address);
/* As target_mapped_file, but the file is the one that begins with these bytes. */
const struct local_file *mapped_file_beginning(struct target *target, const struct mapping *mapping,
                                               struct cursor first_bytes);
/* Takes the files of libraries whose pages were all cut off, where other evidence is left. */
void core_find_files_by_links(struct core *core);
/* Adds the threads, the mapped files and the facts of the process that one segment describes. */
void core_read_notes(struct core *core, Elf *elf, const GElf_Phdr *segment);
/* Marks the stacks that core_stack_window has. The core is not a compressed one. */
void core_find_stacks(struct core *core);
bool core_stack_window(struct core *core, addr_t address, struct window *window);
