#include "native/captured.h"

#include "base/text.h"
#include "native/module.h"

#include <dwarf.h>
#include <stdlib.h>

struct symbol_table captured_symbols(struct native *native, const struct module *module,
                                     enum capture_note type)
{
    struct captured_table table = target_captured_table(native->target, module->range.start, type);
    return (struct symbol_table){.symbols = table.rows,
                                 .count = table.count,
                                 .names = table.strings,
                                 .names_size = table.strings_size};
}

bool has_captured_lines(struct native *native, const struct module *module)
{
    return target_captured_table(native->target, module->range.start, NOTE_LINES).count;
}

static int compare_to_row(const void *key, const void *row)
{
    addr_t a = *(const addr_t *)key, b = ((const struct line_row *)row)->address;
    return (a > b) - (a < b);
}

bool captured_line(struct native *native, struct module *module, addr_t address,
                   struct source_line *line)
{
    struct captured_table table =
        target_captured_table(native->target, module->range.start, NOTE_LINES);
    if (!table.count)
        return false;
    address -= module_load(native, module)->image.headers.bias;
    const struct line_row *row =
        bsearch(&address, table.rows, table.count, sizeof *row, compare_to_row);
    if (!row || row->file >= table.strings_size)
        return false;
    *line = (struct source_line){table.strings + row->file, (int)row->line};
    return true;
}

/* The search table says where the descriptions start. Both run to about their segment's end. */
static addr_t unwind_data_start(const struct image *image, addr_t table)
{
    struct cursor header = image_bytes(image, table);
    cursor_u8(&header);
    bool relative = cursor_u8(&header) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    cursor_u16(&header);
    addr_t field = table + header.position;
    return relative ? min_u64(table, field + (int32_t)cursor_u32(&header)) : 0;
}

struct module_parts module_parts(struct native *native, struct module *module, struct arena *arena)
{
    const struct image *image = &module_load(native, module)->image;
    const struct loaded_elf *elf = &image->headers;
    addr_t start = module->range.start, table = image_segment_address(image, PT_GNU_EH_FRAME);
    struct module_parts parts = {0};
    addr_t segments = loaded_file_address(native->target, start, elf->header.e_phoff);
    LIST_ADD(arena, &parts.headers, (struct range){start, start + sizeof elf->header});
    LIST_ADD(arena, &parts.headers,
             (struct range){segments, segments + elf->segment_count * sizeof(Elf64_Phdr)});
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        addr_t at = elf->bias + segment->p_vaddr;
        struct range range = {max_u64(at, start),
                              min_u64(at + segment->p_memsz, module->range.end)};
        bool loaded = segment->p_type == PT_LOAD;
        if (range.start >= range.end)
            continue;
        if (segment->p_type == PT_PHDR || segment->p_type == PT_NOTE ||
            segment->p_type == PT_DYNAMIC || segment->p_type == PT_INTERP)
            LIST_ADD(arena, &parts.headers, range);
        if (loaded && table && range_holds(range, elf->bias + table))
            LIST_ADD(
                arena, &parts.unwind,
                (struct range){max_u64(range.start, elf->bias + unwind_data_start(image, table)),
                               range.end});
        if (loaded && segment->p_flags & PF_W)
            LIST_ADD(arena, &parts.variables, range);
        else if (loaded && !(segment->p_flags & PF_X) && segment->p_offset)
            LIST_ADD(arena, &parts.constants, range); /* the first segment is the loader's tables */
    }
    return parts;
}

static uint32_t add_string(struct text *strings, const char *text)
{
    size_t offset = strings->length;
    text_add_bytes(strings, text, strlen(text) + 1);
    return (uint32_t)offset;
}

/* Symbols that are embedded in a stripped file leave out those that it exports. */
static struct captured_table join_tables(struct arena *arena, const struct symbol_table *first,
                                         const struct symbol_table *second)
{
    size_t count = first->count + second->count;
    Elf64_Sym *symbols = ARENA_ARRAY(arena, Elf64_Sym, count);
    struct text names = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const struct symbol_table *table = i < first->count ? first : second;
        symbols[i] = table->symbols[i < first->count ? i : i - first->count];
        const char *name = symbol_name(table, &symbols[i]);
        symbols[i].st_name = i && !*name ? 0 : add_string(&names, name);
    }
    return (struct captured_table){true, symbols, count, names.bytes, names.length};
}

struct captured_table module_symbol_table(struct native *native, struct module *module,
                                          struct arena *arena, enum capture_note type)
{
    const struct module_contents *contents = module_load(native, module);
    const struct symbol_table *exports = &contents->exports;
    const struct symbol_table *table =
        type == NOTE_EXPORTS ? exports : module_symbols(native, module);
    if (type == NOTE_SYMBOLS && contents->embedded_symbols.count)
        return join_tables(arena, table, &contents->embedded_symbols);
    if (!table->count || (type == NOTE_SYMBOLS && table->symbols == exports->symbols))
        return (struct captured_table){.whole = true, .strings = "", .strings_size = 1};
    struct captured_table earlier =
        target_captured_table(native->target, module->range.start, type);
    return (struct captured_table){earlier.rows != table->symbols || earlier.whole, table->symbols,
                                   table->count, table->names, table->names_size};
}

struct captured_table select_symbols(struct arena *arena, const struct module *module,
                                     struct captured_table table, const range_list *ranges)
{
    const struct symbol_table all = {.names = table.strings, .names_size = table.strings_size};
    LIST(Elf64_Sym) chosen = {0};
    struct text names = {.arena = arena};
    LIST_ADD(arena, &chosen, (Elf64_Sym){.st_name = add_string(&names, "")});
    for (size_t i = 1; i < table.count; i++) {
        Elf64_Sym symbol = ((const Elf64_Sym *)table.rows)[i];
        struct range range = symbol_range(&symbol);
        addr_t bias = module_bias(module);
        if (!ranges_overlap(ranges, (struct range){bias + range.start, bias + range.end}))
            continue;
        symbol.st_name = add_string(&names, symbol_name(&all, &symbol));
        LIST_ADD(arena, &chosen, symbol);
    }
    return (struct captured_table){false, chosen.items, chosen.count, names.bytes, names.length};
}

struct captured_table module_line_table(struct native *native, struct module *module,
                                        struct arena *arena, const range_list *addresses)
{
    LIST(struct line_row) rows = {0};
    struct text files = {.arena = arena};
    struct map offsets = {0};
    LIST_EACH (range, addresses) {
        addr_t end = min_u64(range->end, module->range.end);
        for (addr_t address = max_u64(range->start, module->range.start); address < end;
             address++) {
            struct source_line line;
            if (!native_line_at(native, address, &line))
                continue;
            uint32_t *file = map_get(&offsets, hash_text(0, line.file));
            if (!file) {
                file = ARENA_NEW(arena, uint32_t);
                *file = add_string(&files, line.file);
                map_put(arena, &offsets, hash_text(0, line.file), file);
            }
            LIST_ADD(arena, &rows,
                     (struct line_row){address - module_bias(module), (uint32_t)line.line, *file});
        }
    }
    return (struct captured_table){false, rows.items, rows.count, files.bytes, files.length};
}
