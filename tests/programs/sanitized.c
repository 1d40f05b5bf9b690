/* The native half of Sanitized.java. Each bug is on a line that names it. */
#include <jni.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

enum { SITES = 64 };

static volatile int largest = INT_MAX, sink;
static char *volatile block;

static INLINED int add(int amount)
{
    return largest + amount; /* overflow */
}

/* UBSan reports each place once, so many reports need many places. */
#define SITE(n)                                                                                    \
    case n:                                                                                        \
        sink = largest + (n) + 1;                                                                  \
        break;
#define FOUR(n) SITE(n) SITE((n) + 1) SITE((n) + 2) SITE((n) + 3)
#define SIXTEEN(n) FOUR(n) FOUR((n) + 4) FOUR((n) + 8) FOUR((n) + 12)

JNIEXPORT void JNICALL Java_Sanitized_overflowAt(JNIEnv *env, jclass class, jint site)
{
    switch (site % SITES) {
        SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
    }
}

static SEPARATE void misalign(void)
{
    static _Alignas(int) char bytes[2 * sizeof(int)];
    char *volatile odd = bytes + 1;
    sink = *(int *)odd; /* misaligned */
}

JNIEXPORT jint JNICALL Java_Sanitized_act(JNIEnv *env, jclass class, jint action, jobject origin)
{
    enum { NOTHING, OVERFLOW, MISALIGN, ALLOCATE, RELEASE, READ, COPY, DIVIDE };
    char copy[64];
    if (action == OVERFLOW)
        sink = add(action); /* calls add */
    else if (action == MISALIGN)
        misalign();
    else if (action == ALLOCATE)
        block = malloc(sizeof copy); /* allocates */
    else if (action == RELEASE)
        free(block); /* frees */
    else if (action == READ)
        sink = (unsigned char)block[1]; /* use after free */
    else if (action == COPY)
        sink = *(unsigned char *)memcpy(copy, block, sizeof copy - (sink & 1)); /* copies */
    else if (action == DIVIDE)
        sink = action / (largest - INT_MAX); /* divides */
    return sink & 1;
}

/* With -agentpath, this runs before the VM has a heap or a Java thread. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    sink = add((int)strlen(options));
    return JNI_OK;
}
