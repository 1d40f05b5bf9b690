/* The native half of Doomed.java. */
#include <jni.h>

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

JNIEXPORT void JNICALL Java_Doomed_fill(JNIEnv *env, jclass class, jarray array, jint length)
{
    void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    memset(elements, 'A', length);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

/* Leaves the array as it is, but stops whoever moves it. */
JNIEXPORT void JNICALL Java_Doomed_protect(JNIEnv *env, jclass class, jarray array)
{
    char *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    size_t page = getpagesize();
    mprotect(elements + page - (uintptr_t)elements % page, page, PROT_NONE);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT jlong JNICALL Java_Doomed_addressOf(JNIEnv *env, jclass class, jobject buffer)
{
    return (jlong)(uintptr_t)(*env)->GetDirectBufferAddress(env, buffer);
}

JNIEXPORT jint JNICALL Java_Doomed_read(JNIEnv *env, jclass class, jlong address)
{
    return *(volatile int *)(uintptr_t)address;
}

static void *read_at(void *address)
{
    return *(void *volatile *)address;
}

JNIEXPORT void JNICALL Java_Doomed_readNullInThread(JNIEnv *env, jclass class)
{
    pthread_t thread;
    pthread_create(&thread, NULL, read_at, NULL);
    pthread_join(thread, NULL);
}

static void *find_class(void *env)
{
    return (*(JNIEnv *)env)->FindClass(env, "Doomed");
}

JNIEXPORT void JNICALL Java_Doomed_lendEnv(JNIEnv *env, jclass class)
{
    pthread_t thread;
    pthread_create(&thread, NULL, find_class, env);
    pthread_join(thread, NULL);
}

/* Only Xeon Phi has it. */
JNIEXPORT void JNICALL Java_Doomed_runForeignInstruction(JNIEnv *env, jclass class)
{
#ifdef __x86_64__
    __asm__(".byte 0x62, 0xf2, 0x7d, 0x48, 0xc8, 0xc1"); /* vexp2ps zmm0, zmm1 */
#endif
}

JNIEXPORT void JNICALL Java_Doomed_trap(JNIEnv *env, jclass class)
{
    __builtin_trap();
}

JNIEXPORT void JNICALL Java_Doomed_misuse(JNIEnv *env, jclass class, jobject not_a_class)
{
    (*env)->GetMethodID(env, not_a_class, "length", "()I");
    (*env)->ExceptionClear(env);
}
