/* Keeps the unwind data, variables, symbols and source lines of the executable and libraries. */
#include "analysis/code/machine_code.h"
#include "capture/plan.h"
#include "native/captured.h"
#include "target/reader.h"

#include <elf.h>
#include <link.h>

enum {
    SMALL_PART_SIZE = 64 << 10, /* parts up to this size are kept for every module */
    USUAL_PART_SIZE = 4 << 20,  /* the same limit for a module that is in use */
    SMALL_TABLE_SIZE = 256 << 10,
    TABLES_BUDGET = 8 << 20, /* total for symbol tables above SMALL_TABLE_SIZE */
    FILE_BUDGET = 29 << 20,  /* without a heap, large tables must also fit in this file size */
    LINED_CONTEXT = 16,      /* instructions on each side of a pc */
    MAX_LOADED_OBJECTS = 1 << 16,
    LOADER_RECORD_SIZE = 2048,
};

bool want_name(struct plan *plan, addr_t address)
{
    if (!native_module_at(plan->vm->native, address))
        return false;
    struct range byte = {address, address + 1};
    const struct mapping *mapping = target_mapping_at(plan->vm->target, address);
    LIST_ADD(&plan->arena, &plan->named, byte);
    if (mapping && mapping->executable)
        LIST_ADD(&plan->arena, &plan->lined, byte);
    return true;
}

static void keep_parts(struct plan *plan, const range_list *parts, uint64_t limit)
{
    LIST_EACH (part, parts)
        if (part->end - part->start <= limit)
            keep_range(plan, *part);
}

/* The dynamic loader's list of libraries, which is how gdb finds them. */
static void keep_link_map(struct plan *plan, addr_t debug)
{
    struct reader reader = reader_of(plan->vm->target);
    keep_range(plan, (struct range){debug, debug + sizeof(struct r_debug_extended)});
    addr_t link = read_pointer(&reader, debug + offsetof(struct r_debug, r_map));
    SCRATCH_ARENA(scratch);
    for (size_t i = 0; link && i < MAX_LOADED_OBJECTS; i++) {
        addr_t name = read_pointer(&reader, link + offsetof(struct link_map, l_name));
        size_t length = strlen(read_c_string(&reader, &scratch, name));
        keep_range(plan, (struct range){link, link + LOADER_RECORD_SIZE});
        keep_range(plan, (struct range){name, name + length + WORD_SIZE});
        link = read_pointer(&reader, link + offsetof(struct link_map, l_next));
    }
}

static bool is_in_use(const struct plan *plan, const struct module *module)
{
    return map_get(&plan->modules_in_use, module->range.start);
}

void keep_modules(struct plan *plan)
{
    struct native *native = plan->vm->native;
    LIST_EACH (each, native_modules(native)) {
        struct module *module = *each;
        struct module_parts parts = module_parts(native, module, &plan->arena);
        LIST_EACH (variables, &parts.variables)
            if (footprint_overlaps(&plan->read, *variables))
                plan_add(plan, &plan->modules_in_use, module->range.start);
        bool in_use = is_in_use(plan, module);
        keep_range(plan,
                   (struct range){module->range.start, module->range.start + TARGET_PAGE_SIZE});
        keep_parts(plan, &parts.headers, USUAL_PART_SIZE);
        keep_parts(plan, &parts.unwind, in_use ? UINT64_MAX : SMALL_PART_SIZE);
        keep_parts(plan, &parts.variables, in_use ? USUAL_PART_SIZE : SMALL_PART_SIZE);
        keep_parts(plan, &parts.constants, in_use ? USUAL_PART_SIZE : 0);
        if (module->path[0] != '/') /* the vDSO, which has no file to read later */
            keep_range(plan, module->range);
        addr_t debug = module_export(native, module, "_r_debug");
        if (debug)
            keep_link_map(plan, debug);
    }
}

void keep_unwind_data(struct plan *plan)
{
    struct native *native = plan->vm->native;
    LIST_EACH (module, native_modules(native)) {
        struct module_parts parts = module_parts(native, *module, &plan->arena);
        keep_parts(plan, &parts.headers, USUAL_PART_SIZE);
        keep_parts(plan, &parts.unwind, is_in_use(plan, *module) ? UINT64_MAX : 0);
    }
}

static uint64_t table_size(struct captured_table table)
{
    return table.count * sizeof(Elf64_Sym) + table.strings_size;
}

/* Notes the addresses that the frame's disassembly names. Costly: it decodes the whole function. */
static void want_listing(struct plan *plan, const struct frame *frame)
{
    struct listing listing = list_around_frame(plan->vm, frame, LINED_CONTEXT, LINED_CONTEXT);
    LIST_EACH (line, &listing.lines) {
        want_name(plan, line->address);
        LIST_EACH (note, &line->notes)
            LIST_ADD(&plan->arena, &plan->named, (struct range){note->address, note->address + 1});
    }
}

static void want_listings(struct plan *plan, const struct module *module, bool without_lines_too)
{
    struct source_line line;
    LIST_EACH (frame, &plan->native_frames) {
        addr_t pc = frame_lookup_pc(frame);
        if (range_holds(module->range, pc) &&
            (without_lines_too || native_line_at(plan->vm->native, pc, &line)))
            want_listing(plan, frame);
    }
}

static void add_symbols(struct plan *plan, struct module *module, enum capture_note type,
                        uint64_t *budget)
{
    struct captured_table table = module_symbol_table(plan->vm->native, module, &plan->arena, type);
    uint64_t size = table_size(table);
    bool redacted = target_is_redacted(plan->vm->target);
    /* A VM is recognized by its exports, some of which are looked up but never read. */
    bool as_it_is =
        redacted ? type == NOTE_EXPORTS && is_in_use(plan, module) : size <= SMALL_TABLE_SIZE;
    if (!as_it_is && !redacted && size <= *budget && is_in_use(plan, module)) {
        *budget -= size;
    } else if (!as_it_is && table.count) {
        want_listings(plan, module, true);
        ranges_join(&plan->named, 0);
        table = select_symbols(&plan->arena, module, table, &plan->named);
    }
    if (table.count || type == NOTE_EXPORTS)
        capture_add_table(plan->writer, module->range.start, type, table);
}

void add_module_tables(struct plan *plan)
{
    struct native *native = plan->vm->native;
    uint64_t used = plan->request.heap ? 0 : min_u64(stored_size(&plan->kept), FILE_BUDGET);
    uint64_t budget = min_u64(TABLES_BUDGET, FILE_BUDGET - used);
    LIST_EACH (range, &plan->kept)
        if (native_module_at(native, range->start) || native_module_at(native, range->end - 1))
            LIST_ADD(&plan->arena, &plan->named, *range);
    LIST_EACH (module, native_modules(native)) {
        add_symbols(plan, *module, NOTE_EXPORTS, &budget);
        add_symbols(plan, *module, NOTE_SYMBOLS, &budget);
    }
    LIST_EACH (module, native_modules(native))
        want_listings(plan, *module, false);
    ranges_join(&plan->lined, 0);
    LIST_EACH (module, native_modules(native)) {
        struct captured_table lines =
            module_line_table(native, *module, &plan->arena, &plan->lined);
        if (lines.count)
            capture_add_table(plan->writer, (*module)->range.start, NOTE_LINES, lines);
        struct captured_table sites =
            module_site_table(native, *module, &plan->arena, &plan->sites);
        if (sites.count)
            capture_add_table(plan->writer, (*module)->range.start, NOTE_SITES, sites);
    }
}
