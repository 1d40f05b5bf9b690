#include "cpu/cpu.h"

#include "cpu/x86_64/x86_64.h"

const struct cpu *cpu_for_machine(unsigned elf_machine)
{
    return elf_machine == cpu_x86_64.elf_machine ? &cpu_x86_64 : NULL;
}
