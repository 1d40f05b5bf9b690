/* SIGBUS at a page that a mapped file can no longer supply. */
#include "findings/causes/cause.h"

#include <signal.h>

static const char *file_at(const struct inquiry *inquiry, addr_t address)
{
    if (!inquiry->log) {
        const struct mapping *mapping = target_mapping_at(inquiry->vm->target, address);
        return mapping ? mapping->path : NULL;
    }
    LIST_EACH (mapping, &inquiry->log->mappings)
        if (range_holds(mapping->range, address))
            return mapping->path;
    return NULL;
}

struct finding *explain_mapped_file(struct inquiry *inquiry, const struct crash *crash)
{
    const struct os_signal *signal = &crash->signal;
    if (signal->number != SIGBUS || signal->code != BUS_ADRERR || !signal->has_address)
        return NULL;
    const char *path = file_at(inquiry, signal->address);
    struct finding *finding =
        add_finding(inquiry, "mapped-file", PROBLEM, path,
                    "A mapped file was cut short while in use, or its disk is full%s%s",
                    path ? ": " : "", path ?: "");
    add_evidence(inquiry, finding, "the kernel could not supply the page at " ADDR_FORMAT,
                 signal->address);
    return finding;
}
