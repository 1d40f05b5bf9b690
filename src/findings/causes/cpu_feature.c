/* Code that was built for a newer CPU than the one that ran it. */
#include "findings/causes/cause.h"

#include <signal.h>

static const char *needed_extension(const struct inquiry *inquiry, addr_t pc)
{
    const struct cpu *cpu = inquiry->log ? logged_cpu(inquiry->log) : inquiry->vm->cpu;
    size_t size = 0;
    uint8_t read[MAX_INSTRUCTION_SIZE];
    const uint8_t *bytes = inquiry->log ? logged_code_at(inquiry->log, pc, &size) : read;
    /* The instruction may be the last in its mapping. */
    while (!inquiry->log && size < sizeof read &&
           target_read(inquiry->vm->target, pc + size, &read[size], 1))
        size++;
    return cpu && size ? cpu->needed_extension(bytes, size) : NULL;
}

struct finding *explain_cpu_feature(struct inquiry *inquiry, const struct crash *crash)
{
    const struct frame *frame = crash_frame(crash);
    if (crash->kind != CRASH_FAULT || crash->signal.number != SIGILL || !frame)
        return NULL;
    const char *extension = needed_extension(inquiry, frame->pc);
    if (!extension)
        return NULL;
    /* Bytes that a wild jump has reached can spell any instruction. */
    bool generated = frame->kind != FRAME_NATIVE;
    bool in_library = frame->is_logged ? frame->logged->module != NULL
                                       : native_module_at(inquiry->vm->native, frame->pc) != NULL;
    struct finding *finding = add_finding(
        inquiry, "cpu-feature", PROBLEM, generated || in_library,
        "The code needs %s, which this CPU lacks or its system has turned off", extension);
    add_evidence(inquiry, finding, "%s",
                 generated ? "the JVM generated it for the CPU that it started on; a virtual "
                             "machine may have been moved since, or may misreport its CPU"
                           : "build the library for an older CPU, and without -march=native");
    return finding;
}
