/* The native half of Leaker.java. */
#include <jni.h>
#include <stdlib.h>

static void *volatile block;

JNIEXPORT void JNICALL Java_Leaker_allocate(JNIEnv *env, jclass class, jboolean lose)
{
    block = malloc(77);
    if (!lose)
        free(block);
    block = NULL;
}
