#include "cpu/cpu.h"

#include "cpu/aarch64/aarch64.h"
#include "cpu/x86_64/x86_64.h"

static const struct cpu *const cpus[] = {&cpu_x86_64, &cpu_aarch64};

const struct cpu *cpu_for_machine(unsigned elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(cpus); i++)
        if (cpus[i]->elf_machine == elf_machine)
            return cpus[i];
    return NULL;
}
