/* The native half of Hoard.java. */
#include <jni.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

JNIEXPORT jlong JNICALL Java_Hoard_allocate(JNIEnv *env, jclass class, jint size)
{
    return (jlong)(intptr_t)memset(malloc(size), 1, size);
}

JNIEXPORT void JNICALL Java_Hoard_map(JNIEnv *env, jclass class, jint size)
{
    memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
}

JNIEXPORT void JNICALL Java_Hoard_free(JNIEnv *env, jclass class, jlong address)
{
    free((void *)(intptr_t)address);
}

JNIEXPORT jlong JNICALL Java_Hoard_bytesInUse(JNIEnv *env, jclass class)
{
    struct mallinfo2 info = mallinfo2();
    return (jlong)(info.uordblks + info.hblkhd);
}

JNIEXPORT jstring JNICALL Java_Hoard_mallocInfo(JNIEnv *env, jclass class)
{
    static char text[1 << 20];
    FILE *file = fmemopen(text, sizeof text, "w");
    malloc_info(0, file);
    fclose(file);
    return (*env)->NewStringUTF(env, text);
}
