/* What a VM knows of a data file that it has mapped, and a core does not. */
#pragma once

#include "target/target.h"

/* Whether it is a core in which a mapping with no path may yet be a file. */
bool target_lacks_file_list(const struct target *target);
/* Gives a mapping with no path the one whose text is at an address. False if there is none. */
bool core_name_mapping(struct target *core, const struct mapping *mapping, addr_t path,
                       uint64_t file_offset);
/*
 * Says that the mapping's file is the one that begins with these bytes, and that it is mapped
 * privately. So what the core leaves out of it, even where that is writable, is as in the file.
 */
void core_identify_file(struct target *core, const struct mapping *mapping, const void *first_bytes,
                        size_t size);
