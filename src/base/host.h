/* The machine that we run on, which need not be of the target's kind. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <unistd.h>

static inline unsigned host_elf_machine(void)
{
    /* The linker's name for the header of the file that this code is in. */
    extern const Elf64_Ehdr own_header __asm__("__ehdr_start")
        __attribute__((visibility("hidden")));
    return own_header.e_machine;
}

static inline size_t host_page_size(void)
{
    return (size_t)getpagesize();
}

/* How far before a return address the previous instruction begins, at the least. */
static inline unsigned host_instruction_alignment(void)
{
    return host_elf_machine() == EM_AARCH64 ? 4 : 1;
}
