/* In both VMs, a local reference and a method id each point at the address that they stand for. */
#include <jni.h>
#include <stdint.h>

JNIEXPORT jlong JNICALL Java_Addresses_ofObject(JNIEnv *env, jclass class, jobject object)
{
    return *(jlong *)object;
}

JNIEXPORT jlong JNICALL Java_Addresses_ofMethod(JNIEnv *env, jclass class, jstring name,
                                                jstring descriptor)
{
    return *(jlong *)(*env)->GetStaticMethodID(env, class,
                                               (*env)->GetStringUTFChars(env, name, NULL),
                                               (*env)->GetStringUTFChars(env, descriptor, NULL));
}

JNIEXPORT jlong JNICALL Java_Addresses_wordAt(JNIEnv *env, jclass class, jlong address)
{
    return *(jlong *)address;
}

JNIEXPORT void JNICALL Java_Addresses_withVariable(JNIEnv *env, jclass class)
{
    volatile jlong variable = 0;
    jmethodID inside = (*env)->GetStaticMethodID(env, class, "inside", "(J)V");
    (*env)->CallStaticVoidMethod(env, class, inside, (jlong)&variable);
    variable++;
}

JNIEXPORT jlong JNICALL Java_Addresses_ofFunction(JNIEnv *env, jclass class)
{
    return (jlong)Java_Addresses_withVariable;
}
