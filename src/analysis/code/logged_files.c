#include "analysis/code/logged_files.h"

#include "base/text.h"
#include "target/files/local_file.h"

#include <gelf.h>

enum verdict { UNPROVEN, AGREES, DIFFERS };
enum { FEWEST_BYTES = 16 };

static const uint8_t *bytes_at(const struct local_file *file, uint64_t address, size_t size)
{
    Elf *elf = local_file_elf(file);
    const uint8_t *bytes = NULL;
    GElf_Phdr segment;
    for (int i = 0; elf && !bytes && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            bytes = local_file_bytes(file, address - segment.p_vaddr + segment.p_offset, size);
    elf_end(elf);
    return bytes;
}

static enum verdict compare_code(const struct error_log *log, const struct logged_file *file)
{
    const struct logged_frame *first = log->problematic.items ?: log->native_frames.items;
    size_t size;
    const uint8_t *logged = logged_code_at(log, log->code_range.start, &size);
    if (!first || !equals(first->place.module ?: "", file->name) || !logged || size < FEWEST_BYTES)
        return UNPROVEN;
    const struct local_file *local =
        target_mapped_file(file->target, target_mapping_at(file->target, file->start));
    const uint8_t *ours =
        bytes_at(local, first->place.offset - (log->pc - log->code_range.start), size);
    return ours && memcmp(ours, logged, size) == 0 ? AGREES : DIFFERS;
}

static enum verdict compare_symbols(const struct error_log *log, const struct logged_file *file)
{
    enum verdict verdict = UNPROVEN;
    LIST_EACH (frame, &log->native_frames) {
        const struct logged_place *place = &frame->place;
        addr_t start = file->start + place->offset - place->distance;
        struct native_symbol symbol;
        if (!place->function || !equals(place->module ?: "", file->name) ||
            !native_symbol_at(file->native, start, &symbol))
            continue;
        if (symbol.range.start != start)
            return DIFFERS;
        verdict = equals(symbol.name, place->function) ? AGREES : verdict;
    }
    return verdict;
}

void close_logged_file(struct logged_file *file)
{
    if (file->native)
        native_close(file->native);
    if (file->target)
        target_close(file->target);
    *file = (struct logged_file){.name = file->name};
}

static bool try_file(struct vm *vm, const struct error_log *log, struct logged_file *file,
                     const char *path)
{
    if (!is_file_with_contents(path))
        return false;
    file->target = target_open_files(&(string_list){&path, 1, 1}, target_search_paths(vm->target),
                                     vm->warnings);
    file->native = native_open(file->target);
    const module_list *modules = native_modules(file->native);
    file->start = modules->count ? modules->items[0]->range.start : 0;
    enum verdict verdict = file->start ? compare_code(log, file) : DIFFERS;
    if ((verdict ?: compare_symbols(log, file)) == AGREES)
        return (file->path = path);
    close_logged_file(file);
    return false;
}

struct logged_file open_logged_file(struct vm *vm, const struct error_log *log, const char *name)
{
    struct logged_file file = {.name = name};
    ON_OUT_OF_MEMORY(close_logged_file, &file);
    const struct logged_mapping *mapping = logged_library(log, name);
    /* The log names a library by its link, and its mapping by the file, which may differ. */
    const char *path = mapping ? mapping->path : arena_format(&vm->arena, "/?/%s", name);
    string_list paths =
        *path == '/' ? target_local_paths(vm->target, &vm->arena, path) : (string_list){0};
    for (size_t i = 0; i < paths.count && !try_file(vm, log, &file, paths.items[i]);)
        i++;
    return file;
}

void complete_place(const struct logged_file *file, struct logged_place *place, bool is_return)
{
    addr_t address = file->start + place->offset - is_return;
    struct native_symbol symbol;
    struct source_line source;
    if (!file->path)
        return;
    /* Without a symbol of its own, the VM names a function after the export before it. */
    if (native_symbol_at(file->native, address, &symbol))
        place->function = symbol.name;
    if (native_line_at(file->native, address, &source)) {
        place->file = source.file;
        place->line = source.line;
    }
}
