/* The native half of Jumper.java. */
#include <jni.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_SIZE = 4096, ROOM = 64 };

static const char ud2[] = {0x0f, 0x0b};
static volatile int calls;

static char *new_page(int protection)
{
    return mmap(NULL, PAGE_SIZE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The end of the mapping that holds the caller's generated code, which the VM has yet to fill. */
static char *spare_code_space(void *generated)
{
    char *start, *end;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fscanf(maps, "%p-%p%*[^\n]", (void **)&start, (void **)&end) == 2)
        if ((char *)generated >= start && (char *)generated < end)
            return end - ROOM;
    abort();
}

static __attribute__((noinline)) void call(void *code)
{
    ((void (*)(void))code)();
    calls++;
}

JNIEXPORT void JNICALL Java_Jumper_jump(JNIEnv *env, jclass class, jstring name)
{
    const char *where = (*env)->GetStringUTFChars(env, name, NULL);
    void *caller = __builtin_return_address(0);
    if (strcmp(where, "unmapped") == 0)
        call((void *)(uintptr_t)0x12340);
    else if (strcmp(where, "data") == 0)
        call(new_page(PROT_READ | PROT_WRITE));
    else if (strcmp(where, "unknown") == 0)
        call(memcpy(new_page(PROT_READ | PROT_WRITE | PROT_EXEC), ud2, sizeof ud2));
    else if (strcmp(where, "unused") == 0)
        call(memcpy(spare_code_space(caller), ud2, sizeof ud2));
    else if (strcmp(where, "frameless") == 0)
        __asm__ volatile("xor %%ebp, %%ebp; jmp *%0" : : "a"(caller));
    calls++;
}
