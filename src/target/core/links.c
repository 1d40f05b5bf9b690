/*
 * The kernel writes the first libraries that were loaded last, so a truncated core loses libc and
 * libjvm before the stacks that need them. Without a library's pages, this is left to check its
 * file by: where its segments were mapped, and the pointers to its code that the core still holds.
 */
#include "base/cursor.h"
#include "base/text.h"
#include "target/core/core.h"
#include "target/files/loaded_elf.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    FEWEST_LINKS = 8,
    LINKS_PER_STRAY = 8, /* a stack also holds interrupted pcs, and half-overwritten words */
    SCANNED_STACK_SIZE = 32 * 1024,
    LONGEST_CALL = 8,
    MAX_SCANNED_WORDS = 1 << 22,
    MAX_LINKS = 1 << 16,
    MAX_LOST_LIBRARIES = 256,
};

/* The distinct pointers to code that was cut off. */
struct links {
    struct arena *arena;
    address_list in_data, on_stacks;
    struct map seen;
    size_t scanned;
};

/* The unwind data's search table, which lists the start of each function. */
struct function_table {
    addr_t address;
    const uint8_t *rows;
    size_t count;
};

struct table_row {
    int32_t function, description; /* from the start of the table's header */
};

static bool lost_its_start(const struct core *core, const struct mapping *mapping)
{
    const struct stored_bytes *stored = stored_for(core, mapping);
    return mapping->path && !mapping->file_offset && !mapping->writable && stored->written &&
           !stored->held && mapping->range.end - mapping->range.start >= TARGET_PAGE_SIZE &&
           first_mapping_of_file(&core->target, mapping) == mapping;
}

static bool is_library_data(const struct target *target, const struct mapping *mapping)
{
    const struct mapping *first = mapping->path ? first_mapping_of_file(target, mapping) : NULL;
    struct loaded_elf elf;
    if (!first || !loaded_elf_read(target, first->range.start, &elf))
        return false;
    const Elf64_Phdr *segment =
        loaded_elf_segment_at(&elf, mapping->range.start, target_facts(target)->page_size);
    return segment && segment->p_flags & PF_W;
}

static void scan(const struct core *core, struct range range, struct links *links,
                 address_list *found)
{
    const struct target *target = &core->target;
    addr_t word;
    for (addr_t at = range.start; at < range.end && links->scanned++ < MAX_SCANNED_WORDS &&
                                  target_copy(target, at, &word, sizeof word) == sizeof word;
         at += sizeof word) {
        if (links->seen.count == MAX_LINKS)
            return;
        /* A flag stored over the first byte of a stale pointer leaves a word that looks like one.
         */
        if ((uint8_t)word <= true)
            continue;
        word &= ~target_signature_bits(target);
        const struct mapping *code = target_mapping_at(target, word);
        if (code && code->executable && !stored_for(core, code)->held &&
            !map_get(&links->seen, word)) {
            map_put(links->arena, &links->seen, word, code);
            LIST_ADD(links->arena, found, word);
        }
    }
}

static void collect_links(const struct core *core, struct links *links)
{
    const struct target *target = &core->target;
    LIST_EACH (mapping, &target->facts.mappings)
        if (is_library_data(target, mapping))
            scan(core, mapping->range, links, &links->in_data);
    LIST_EACH (thread, &target->facts.threads) {
        addr_t sp = register_get(&thread->registers, target->facts.cpu->sp);
        const struct mapping *stack = target_mapping_at(target, sp);
        if (stack)
            scan(core, (struct range){sp, min_u64(stack->range.end, sp + SCANNED_STACK_SIZE)},
                 links, &links->on_stacks);
    }
}

static bool has_same_layout(const struct target *target, const struct mapping *first,
                            const struct loaded_elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        addr_t start = elf->bias + segment->p_vaddr, end = start + segment->p_filesz;
        const struct mapping *head = target_mapping_at(target, start);
        const struct mapping *tail = target_mapping_at(target, end - 1);
        if (!head || !tail || !mappings_share_file(head, first) ||
            !mappings_share_file(tail, first) ||
            head->file_offset + (start - head->range.start) != segment->p_offset ||
            tail->range.end != align_up(end, target->facts.page_size))
            return false;
    }
    return true;
}

static int32_t function_of_row(const void *row)
{
    struct table_row copy;
    memcpy(&copy, row, sizeof copy);
    return copy.function;
}

static int compare_to_row(const void *key, const void *row)
{
    int64_t offset = *(const int64_t *)key;
    return (offset > function_of_row(row)) - (offset < function_of_row(row));
}

static struct function_table function_table(const struct local_file *file,
                                            const struct loaded_elf *elf)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const Elf64_Phdr *segment = loaded_elf_segment_of_type(elf, PT_GNU_EH_FRAME);
    if (!segment)
        return (struct function_table){0};
    struct cursor table = cursor_over(local_file_bytes(file, segment->p_offset, segment->p_filesz),
                                      segment->p_filesz);
    const uint8_t *encodings = cursor_take(&table, sizeof usual);
    cursor_u32(&table);
    size_t count = cursor_u32(&table);
    const uint8_t *rows = cursor_take(&table, count * sizeof(struct table_row));
    bool known = rows && encodings && memcmp(encodings, usual, sizeof usual) == 0;
    return (struct function_table){elf->bias + segment->p_vaddr, rows, known ? count : 0};
}

static bool starts_function(const struct function_table *table, addr_t address)
{
    int64_t offset = (int64_t)(address - table->address);
    return bsearch(&offset, table->rows, table->count, sizeof(struct table_row), compare_to_row);
}

/* Older linkers put constants in the code's segment too. A pointer to one tells nothing. */
static bool is_among_functions(const struct function_table *table, addr_t address)
{
    int64_t offset = (int64_t)(address - table->address);
    const uint8_t *last_row = table->rows + (table->count - 1) * sizeof(struct table_row);
    return offset >= function_of_row(table->rows) && offset <= function_of_row(last_row);
}

static bool follows_call_in_file(const struct cpu *cpu, const struct local_file *file,
                                 uint64_t offset)
{
    for (size_t size = 1; size <= LONGEST_CALL; size++) {
        const uint8_t *bytes = local_file_bytes(file, offset - size, size);
        struct instruction call;
        if (bytes && cpu->decode(bytes, size, 0, &call) && call.is_call && call.length == size)
            return true;
    }
    return false;
}

struct candidate {
    const struct cpu *cpu;
    const struct local_file *file;
    const struct loaded_elf *elf;
    struct function_table table;
};

/* Those into the file that are neither a function's start nor a return address. */
static size_t count_strays(const struct candidate *candidate, const address_list *links,
                           size_t *agreeing)
{
    size_t strays = 0;
    LIST_EACH (link, links) {
        const Elf64_Phdr *segment = loaded_elf_segment_at(candidate->elf, *link, TARGET_PAGE_SIZE);
        if (!segment || !is_among_functions(&candidate->table, *link))
            continue;
        uint64_t offset = *link - candidate->elf->bias - segment->p_vaddr + segment->p_offset;
        /* The unwind data of the signal trampoline starts a byte early. */
        bool agrees = starts_function(&candidate->table, *link) ||
                      starts_function(&candidate->table, *link - 1) ||
                      follows_call_in_file(candidate->cpu, candidate->file, offset);
        *(agrees ? agreeing : &strays) += 1;
    }
    return strays;
}

static bool is_borne_out(const struct target *target, const struct mapping *first,
                         const struct local_file *file, const struct links *links)
{
    struct loaded_elf elf;
    if (!loaded_elf_of_file(file, first->range.start, &elf) ||
        !has_same_layout(target, first, &elf))
        return false;
    struct function_table table = function_table(file, &elf);
    if (!table.count)
        return false;
    struct candidate candidate = {target->facts.cpu, file, &elf, table};
    size_t agreeing = 0;
    if (count_strays(&candidate, &links->in_data, &agreeing))
        return false;
    size_t strays = count_strays(&candidate, &links->on_stacks, &agreeing);
    return agreeing >= max_u64(FEWEST_LINKS, strays * LINKS_PER_STRAY);
}

static bool take_file(struct core *core, const struct mapping *first, const struct links *links)
{
    struct target *target = &core->target;
    if (mapped_files_know(target, first))
        return false;
    SCRATCH_ARENA(scratch);
    string_list paths = target_local_paths(target, &scratch, first->path);
    LIST_EACH (path, &paths) {
        struct local_file file;
        if (local_file_open(&file, *path) && is_borne_out(target, first, &file, links)) {
            file.path = arena_string(&target->arena, *path);
            mapped_files_adopt(target, first, &file);
            stored_for(core, first)->stand_in = file.bytes;
            stored_for(core, first)->stand_in_size = TARGET_PAGE_SIZE;
            return true;
        }
        local_file_close(&file);
    }
    return false;
}

void core_find_files_by_links(struct core *core)
{
    SCRATCH_ARENA(scratch);
    struct links links = {.arena = &scratch};
    collect_links(core, &links);
    struct text names = {.arena = &scratch};
    size_t tried = 0;
    LIST_EACH (mapping, &core->target.facts.mappings)
        if (links.seen.count && lost_its_start(core, mapping) && tried++ < MAX_LOST_LIBRARIES &&
            take_file(core, mapping, &links))
            text_format(&names, "%s%s", names.length ? ", " : "", strrchr(mapping->path, '/') + 1);
    if (names.length)
        warn(core->target.facts.warnings,
             "the pages of %s were cut off, so each file could be checked only by its layout and "
             "by the pointers to its code that are left",
             text_string(&names));
}
