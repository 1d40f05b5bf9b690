#include "native/elf/symbol_table.h"

#include "base/text.h"

/*
 * Sorting libjvm's symbols would take longer than all the lookups of a run. Instead, one pass
 * chains each symbol to the block that it starts in, and those longer than a block to each other.
 */
enum { BLOCK_SIZE = 8192, SYMBOLS_PER_BUCKET = 16 };

static struct symbol_table make_table(const void *symbols, size_t size, const char *names,
                                      size_t names_size)
{
    if (!symbols || (uintptr_t)symbols % _Alignof(Elf64_Sym) || !names || !names_size ||
        names[names_size - 1])
        return (struct symbol_table){0};
    return (struct symbol_table){.symbols = symbols,
                                 .count = min_u64(size / sizeof(Elf64_Sym), UINT32_MAX),
                                 .names = names,
                                 .names_size = names_size};
}

struct symbol_table section_symbols(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return (struct symbol_table){0};
    const Elf_Data *symbols = NEEDING_MEMORY(elf_getdata(section, NULL));
    const Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    if (!symbols || !names)
        return (struct symbol_table){0};
    return make_table(symbols->d_buf, symbols->d_size, names->d_buf, names->d_size);
}

static uint64_t dynamic_value(const struct image *image, uint64_t wanted)
{
    struct cursor entries = image_bytes(image, image_segment_address(image, PT_DYNAMIC));
    for (uint64_t tag; (tag = cursor_u64(&entries)) != DT_NULL;) {
        uint64_t value = cursor_u64(&entries);
        if (tag == wanted)
            return value;
    }
    return 0;
}

static struct cursor dynamic_table(const struct image *image, uint64_t tag)
{
    /* In an image from the target's memory, glibc's loader has added the bias. */
    addr_t address = dynamic_value(image, tag);
    return image_bytes(image,
                       address >= image->headers.bias ? address - image->headers.bias : address);
}

/* The table records no count, but its last chain ends at the last symbol. */
static size_t count_by_gnu_hash(struct cursor table)
{
    uint32_t buckets = cursor_u32(&table), first_hashed = cursor_u32(&table);
    size_t filter_words = cursor_u32(&table);
    cursor_take(&table, sizeof(uint32_t) + filter_words * WORD_SIZE);
    size_t last = 0;
    for (uint32_t i = 0; i < buckets && !table.failed; i++)
        last = max_u64(last, cursor_u32(&table));
    if (last < first_hashed)
        return 0;
    cursor_take(&table, (last - first_hashed) * sizeof(uint32_t));
    while (!(cursor_u32(&table) & 1) && !table.failed)
        last++;
    return table.failed ? 0 : last + 1;
}

static size_t count_by_hash(struct cursor table)
{
    cursor_u32(&table);
    return cursor_u32(&table);
}

struct symbol_table dynamic_symbols(const struct image *image)
{
    size_t count = count_by_hash(dynamic_table(image, DT_HASH))
                       ?: count_by_gnu_hash(dynamic_table(image, DT_GNU_HASH));
    struct cursor symbols = dynamic_table(image, DT_SYMTAB);
    struct cursor names = dynamic_table(image, DT_STRTAB);
    size_t size = count * sizeof(Elf64_Sym), names_size = dynamic_value(image, DT_STRSZ);
    return make_table(cursor_take(&symbols, size), size,
                      (const char *)cursor_take(&names, names_size), names_size);
}

static bool is_defined(const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_OBJECT || type == STT_GNU_IFUNC ||
            type == STT_NOTYPE) &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS && symbol->st_name;
}

const Elf64_Sym *symbol_named(const struct symbol_table *table, const char *name)
{
    for (size_t i = 1; i < table->count; i++)
        if (is_defined(&table->symbols[i]) && equals(symbol_name(table, &table->symbols[i]), name))
            return &table->symbols[i];
    return NULL;
}

static uint32_t *block_chain(const struct symbol_table *table, addr_t address)
{
    return &table->chains[address / BLOCK_SIZE & (table->bucket_count - 1)];
}

static uint32_t *long_chain(const struct symbol_table *table)
{
    return &table->chains[table->bucket_count];
}

static void build_index(struct arena *arena, struct symbol_table *table)
{
    table->bucket_count = 1;
    while (table->bucket_count * SYMBOLS_PER_BUCKET < table->count)
        table->bucket_count *= 2;
    table->chains = ARENA_ARRAY(arena, uint32_t, table->bucket_count + 1);
    table->next = ARENA_ARRAY(arena, uint32_t, table->count);
    for (uint32_t i = 1; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (!is_defined(symbol))
            continue;
        uint32_t *chain =
            symbol->st_size > BLOCK_SIZE ? long_chain(table) : block_chain(table, symbol->st_value);
        table->next[i] = *chain;
        *chain = i;
    }
}

/* A sized symbol, then the innermost, then among aliases the name that a programmer would write. */
static bool is_better(const struct symbol_table *table, const Elf64_Sym *a, const Elf64_Sym *b)
{
    if (!a->st_size != !b->st_size)
        return a->st_size;
    if (a->st_value != b->st_value)
        return a->st_value > b->st_value;
    const char *a_name = symbol_name(table, a), *b_name = symbol_name(table, b);
    size_t a_underscores = strspn(a_name, "_"), b_underscores = strspn(b_name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    bool a_local = ELF64_ST_BIND(a->st_info) == STB_LOCAL;
    if (a_local != (ELF64_ST_BIND(b->st_info) == STB_LOCAL))
        return !a_local;
    return strcspn(a_name, "@") < strcspn(b_name, "@");
}

const Elf64_Sym *symbol_at(struct arena *arena, struct symbol_table *table, addr_t address)
{
    if (!table->chains)
        build_index(arena, table);
    const uint32_t chains[] = {*block_chain(table, address),
                               *block_chain(table, address - BLOCK_SIZE), *long_chain(table)};
    const Elf64_Sym *best = NULL;
    for (size_t chain = 0; chain < COUNT_OF(chains); chain++) {
        for (uint32_t i = chains[chain]; i; i = table->next[i]) {
            const Elf64_Sym *symbol = &table->symbols[i];
            if (range_holds(symbol_range(symbol), address) &&
                (!best || is_better(table, symbol, best)))
                best = symbol;
        }
    }
    return best;
}
