/* The native half of Walk.java. */
#include <jni.h>

static int increment(int number)
{
    return number + 1; /* increment */
} /* increment ends */

JNIEXPORT jint JNICALL Java_Walk_descend(JNIEnv *env, jclass class, jint depth)
{
    jmethodID method = (*env)->GetStaticMethodID(env, class, "callBack", "(I)I"); /* c */
    int deeper = increment(depth);                                                /* c increments */
    int answer = (*env)->CallStaticIntMethod(env, class, method, deeper);         /* c calls */
    return answer + 100;                                                          /* c returns */
} /* c ends */

static jint negate(JNIEnv *env, jclass class, jint number)
{
    return -number; /* negate */
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    JNIEnv *env;
    JNINativeMethod method = {"registered", "(I)I", negate};
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6);
    (*env)->RegisterNatives(env, (*env)->FindClass(env, "Walk"), &method, 1);
    return JNI_VERSION_1_6;
}
