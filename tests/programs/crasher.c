/* The native half of Crasher.java. */
#include <assert.h>
#include <jni.h>
#include <stdint.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

static void (*volatile no_function)(void);
static volatile int depth;

static SEPARATE void store(volatile int *place)
{
    *place = 42; /* the faulting line */
}

JNIEXPORT void JNICALL Java_Crasher_writeTo(JNIEnv *env, jclass class, jlong address)
{
    store((int *)(uintptr_t)address);
    depth++;
}

JNIEXPORT void JNICALL Java_Crasher_callNull(JNIEnv *env, jclass class)
{
    no_function();
    depth++;
}

JNIEXPORT jint JNICALL Java_Crasher_divide(JNIEnv *env, jclass class, jint divisor)
{
    return 1000 / divisor;
}

JNIEXPORT void JNICALL Java_Crasher_abort(JNIEnv *env, jclass class)
{
    abort();
}

JNIEXPORT void JNICALL Java_Crasher_failAssertion(JNIEnv *env, jclass class, jint value)
{
    assert(value == 4);
}

static void pong(void);

static SEPARATE void ping(void)
{
    volatile char room[200] = {0};
    if (++depth)
        pong();
    depth -= room[0];
}

static SEPARATE void pong(void)
{
    volatile char room[100] = {0};
    ping();
    depth -= room[0];
}

JNIEXPORT void JNICALL Java_Crasher_overflow(JNIEnv *env, jclass class)
{
    ping();
    depth++;
}

JNIEXPORT void JNICALL Java_Crasher_fatalError(JNIEnv *env, jclass class, jstring message)
{
    (*env)->FatalError(env, (*env)->GetStringUTFChars(env, message, NULL));
    depth++;
}

/* OpenJ9 asserts that there is something to release. */
JNIEXPORT void JNICALL Java_Crasher_releaseUnheld(JNIEnv *env, jclass class, jintArray array)
{
    (void)class;
    void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    for (int i = 0; i < 2; i++)
        (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}
