/* The native half of Shipped.java. */
#include <jni.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef EXTRA /* makes another build, of the same size */
#define EXTRA 1
#endif

static volatile int *volatile bad_address = (int *)0x1234;

__attribute__((noinline)) static jint call_java(JNIEnv *env, jclass class, jint amount)
{
    jmethodID method = (*env)->GetStaticMethodID(env, class, "callBack", "(II)I");
#ifdef UNWIND_ERROR /* as in assembly whose author lost count of the pushes */
    __asm__ volatile(".cfi_adjust_cfa_offset %c0" : : "i"(UNWIND_ERROR));
#endif
    return (*env)->CallStaticIntMethod(env, class, method, amount, __LINE__) + 1;
}

JNIEXPORT jint JNICALL Java_Shipped_relay(JNIEnv *env, jclass class, jint amount)
{
    return call_java(env, class, amount) + EXTRA;
}

JNIEXPORT jint JNICALL Java_Shipped_tid(JNIEnv *env, jclass class)
{
    return gettid();
}

JNIEXPORT void JNICALL Java_Shipped_die(JNIEnv *env, jclass class, jboolean by_abort)
{
    if (by_abort)
        abort();
    *bad_address = 1;
}
