#include "log/log.h"

#include "base/text.h"

#include <elf.h>
#include <stdlib.h>
#include <strings.h>

const struct cpu *logged_cpu(const struct error_log *log)
{
    const char *platform = log->platform ?: "";
    return ends_with(platform, "-amd64")     ? cpu_for_machine(EM_X86_64)
           : ends_with(platform, "-aarch64") ? cpu_for_machine(EM_AARCH64)
                                             : NULL;
}

const uint8_t *logged_code_at(const struct error_log *log, addr_t address, size_t *size)
{
    if (!range_holds(log->code_range, address))
        return NULL;
    *size = log->code_range.end - address;
    return log->code + (address - (log->pc - LOGGED_CODE_REACH));
}

const struct logged_mapping *logged_library(const struct error_log *log, const char *name)
{
    size_t length = strlen(name);
    LIST_EACH (mapping, &log->mappings) {
        size_t whole = strlen(mapping->path);
        if (whole > length && strchr("/\\", mapping->path[whole - length - 1]) &&
            strcasecmp(mapping->path + whole - length, name) == 0)
            return mapping;
    }
    return NULL;
}

static void close_logged(struct vm *vm)
{
    free(vm);
}

static bool no_lines(UNUSED struct vm *vm, UNUSED const struct java_method *method,
                     UNUSED line_list *lines)
{
    return false;
}

struct vm *open_logged_vm(const struct error_log *log, struct target *target, struct native *native)
{
    static const struct vm_ops ops = {
        .kind = "hotspot", .close = close_logged, .metadata.lines = no_lines};
    struct vm *vm = zeroed_memory(sizeof *vm);
    vm_init(vm, &ops, target, native);
    vm->version = log->version;
    return vm;
}
