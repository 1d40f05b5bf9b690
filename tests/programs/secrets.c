/* The native half of Secrets.java. Each secret comes from the environment, and is in no file. */
#include <assert.h>
#include <jni.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define SEPARATE __attribute__((noinline))

char variable[64];
static char *volatile allocated;
static volatile int sleeping;

static uint64_t number(const char *name)
{
    return strtoull(getenv(name), NULL, 16);
}

/* Leaves it below the stack pointer, and in slots that later frames do not write. */
static SEPARATE void litter(uint64_t secret)
{
    volatile uint64_t slots[256];
    for (int i = 0; i < 256; i++)
        slots[i] = secret;
}

#ifdef __aarch64__
#define SAVED_FIRST "x19"
#define SAVED_SECOND "x20"
#define SAVED_THIRD "x21"

static SEPARATE void fill_registers(uint64_t general, uint64_t vector, int fault)
{
    __asm__ volatile(
        "dup v0.2d, %[vector]; dup v7.2d, %[vector]; dup v31.2d, %[vector];"
        ".irp n, 0, 9, 15, 19, 20, 21, 28; mov x\\n, %[general]; .endr;"
        "mov w3, #1; str w3, %[sleeping];"
        "cbz %w[fault], 1f; mov x3, #0x1234; str x0, [x3];"
        "1: .irp n, 0, 1, 2, 3; mov x\\n, #0; .endr; mov x8, %[pause]; svc #0; b 1b"
        : [sleeping] "=Q"(sleeping)
        : [general] "r"(general), [vector] "r"(vector), [fault] "r"(fault), [pause] "i"(SYS_ppoll)
        : "x0", "x1", "x2", "x3", "x8", "x9", "x15", "x19", "x20", "x21", "x28", "v0", "v7", "v31",
          "memory");
}
#else
#define SAVED_FIRST "rbx"
#define SAVED_SECOND "r12"
#define SAVED_THIRD "r13"

/* Its prologue saves the registers of its caller. Then it fills them all, and stays or faults. */
static SEPARATE void fill_registers(uint64_t general, uint64_t vector, int fault)
{
    __asm__ volatile("movq %%rsi, %%xmm0; punpcklqdq %%xmm0, %%xmm0; movdqa %%xmm0, %%xmm7;"
                     "movdqa %%xmm0, %%xmm15; mov %%rdi, %%rbx; mov %%rdi, %%rbp; mov %%rdi, %%rsi;"
                     "mov %%rdi, %%r8; mov %%rdi, %%r9; mov %%rdi, %%r10; mov %%rdi, %%r12;"
                     "mov %%rdi, %%r13; mov %%rdi, %%r14; mov %%rdi, %%r15; movl $1, %[sleeping];"
                     "test %%edx, %%edx; jz 1f; mov %%rdi, 0x1234;"
                     "1: mov %[pause], %%eax; syscall; jmp 1b"
                     : [sleeping] "=m"(sleeping), "+D"(general), "+S"(vector), "+d"(fault)
                     : [pause] "i"(SYS_pause)
                     : "rax", "rbx", "rcx", "rbp", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
                       "r15", "xmm0", "xmm7", "xmm15", "memory");
}
#endif

static SEPARATE void call_with_registers(uint64_t general, uint64_t vector, int fault,
                                         uint64_t saved, const char *pointer)
{
    register uint64_t first __asm__(SAVED_FIRST) = saved, second __asm__(SAVED_SECOND) = saved;
    /* A walk that tries a register as a thread's record would read through this one. */
    register const char *third __asm__(SAVED_THIRD) = pointer;
    __asm__ volatile("" : "+r"(first), "+r"(second), "+r"(third));
    fill_registers(general, vector, fault);
    __asm__ volatile("" : : "r"(first), "r"(second), "r"(third));
}

JNIEXPORT void JNICALL Java_Secrets_hold(JNIEnv *env, jclass class, jboolean fault)
{
    volatile char buffer[64];
    snprintf((char *)buffer, sizeof buffer, "%s", getenv("NATIVE_STACK"));
    snprintf(variable, sizeof variable, "%s", getenv("NATIVE_VARIABLE"));
    const char *text = getenv("NATIVE_HEAP");
    allocated = malloc(4096);
    for (size_t i = 0; i < 4096; i++)
        allocated[i] = text[i % strlen(text)];
    litter(number("DEAD_SLOT"));
    call_with_registers(number("REGISTER"), number("VECTOR"), fault, number("SAVED_REGISTER"),
                        allocated);
    buffer[0] = 0;
}

JNIEXPORT jboolean JNICALL Java_Secrets_isHolding(JNIEnv *env, jclass class)
{
    return sleeping;
}

JNIEXPORT void JNICALL Java_Secrets_fatalError(JNIEnv *env, jclass class)
{
    (*env)->FatalError(env, getenv("FATAL_MESSAGE"));
    sleeping++;
}

JNIEXPORT void JNICALL Java_Secrets_failAssertion(JNIEnv *env, jclass class)
{
    __assert_fail(getenv("FATAL_MESSAGE"), __FILE__, __LINE__, __func__);
}
