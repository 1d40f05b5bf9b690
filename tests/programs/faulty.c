#include <jni.h>

JNIEXPORT void JNICALL Java_Faulty_callBack(JNIEnv *env, jclass class, jint depth)
{
    jmethodID method = (*env)->GetStaticMethodID(env, class, "called", "(I)V");
    (*env)->CallStaticVoidMethod(env, class, method, depth);
    (*env)->ExceptionCheck(env); /* so that the call above is no tail call */
}
