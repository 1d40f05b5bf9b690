/* A stub does nothing, and leaves by a jump to code with no name, which gdb's steps run on from. */
#include "gdb/agent/agent.h"

#include <string.h>
#include <sys/mman.h>

#if defined(__x86_64__)
#define STUB_CODE ".byte 0x0f, 0x1f, 0x40, 0\n jmp *%rsi\n nop\n nop\n"
#elif defined(__aarch64__)
#define STUB_CODE "nop\n br x1\n"
#endif
#define NAMED_STUB(name)                                                                           \
    ".globl " name "\n.protected " name "\n.type " name ", %function\n" name ":\n" STUB_CODE       \
    ".size " name ", 8\n"

__asm__(".pushsection .text\n.balign 8\n" NAMED_STUB("jvmscope_exception_thrown")
            NAMED_STUB("jvmscope_field_written") ".popsection\n");
__asm__(".pushsection .rodata\n.balign 8\n"
        "stub_code:\n" STUB_CODE "way_out_code:\n ret\n.balign 8\n.popsection\n");
extern const char stub_code[] __attribute__((visibility("hidden")));
extern const char way_out_code[] __attribute__((visibility("hidden")));

enum { AREA_SIZE = 1 << 20, RESERVED_STUBS = 2 };

static char *area;
static size_t taken = RESERVED_STUBS;

char *stubs_open(size_t *size)
{
    area = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    for (size_t offset = 0; offset < AREA_SIZE; offset += STUB_SIZE)
        memcpy(area + offset, offset ? stub_code : way_out_code, STUB_SIZE);
    __builtin___clear_cache(area, area + AREA_SIZE);
    *size = AREA_SIZE;
    return mprotect(area, AREA_SIZE, PROT_READ | PROT_EXEC) == 0 ? area : NULL;
}

char *stubs_take(size_t count)
{
    if (count > AREA_SIZE / STUB_SIZE - taken)
        return NULL;
    taken += count;
    return area + (taken - count) * STUB_SIZE;
}

void stub_call(const void *stub, const void *argument)
{
    ((void (*)(const void *, const void *))stub)(argument, area);
}
