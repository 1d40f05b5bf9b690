/* One ELF symbol table, searched by name or by address. */
#pragma once

#include "native/elf/image.h"

/* A zeroed table is an empty one. */
struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    const char *names; /* the last is terminated */
    size_t names_size;

    /* The index by address, built on first use: chains of symbol numbers, which 0 ends. */
    uint32_t *chains, *next;
    size_t bucket_count;
};

/* Through the dynamic segment, so that it works without section headers. */
struct symbol_table dynamic_symbols(const struct image *image);
struct symbol_table section_symbols(Elf *elf, Elf_Scn *section);

/* Each gives a defined function or variable, or NULL. */
const Elf64_Sym *symbol_named(const struct symbol_table *table, const char *name);
const Elf64_Sym *symbol_at(struct arena *arena, struct symbol_table *table, addr_t address);

static inline const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return symbol->st_name < table->names_size ? table->names + symbol->st_name : "";
}

/* A symbol with no size, as assembly code often has, names its own address alone. */
static inline struct range symbol_range(const Elf64_Sym *symbol)
{
    return (struct range){symbol->st_value, symbol->st_value + max_u64(symbol->st_size, 1)};
}
