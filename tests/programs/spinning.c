#include <jni.h>
#include <stdint.h>

__attribute__((noinline)) static uint64_t stir(uint64_t value, int count)
{
    for (int i = 0; i < count; i++)
        value = value * 6364136223846793005U + (value >> 29);
    return value;
}

JNIEXPORT jlong Java_Spinning_burn(JNIEnv *env, jclass class, jint count)
{
    return (jlong)stir((uintptr_t)env, count) + 1;
}
