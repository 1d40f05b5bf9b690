#include "hotspot/cpu/port.h"

#include "cpu/aarch64/aarch64.h"

const struct port *port_for(const struct cpu *cpu)
{
    return cpu == &cpu_aarch64 ? &port_aarch64 : &port_x86_64;
}
