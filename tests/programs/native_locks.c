/* The native half of NativeLocks.java. */
#include <jni.h>

static void run(JNIEnv *env, jobject body)
{
    jclass class = (*env)->GetObjectClass(env, body);
    (*env)->CallVoidMethod(env, body, (*env)->GetMethodID(env, class, "run", "()V"));
}

JNIEXPORT void JNICALL Java_NativeLocks_onInstance(JNIEnv *env, jobject self, jobject decoy,
                                                   jobject body)
{
    (void)self, (void)decoy;
    run(env, body);
}

JNIEXPORT void JNICALL Java_NativeLocks_onClass(JNIEnv *env, jclass class, jobject decoy,
                                                jobject body)
{
    (void)class, (void)decoy;
    run(env, body);
}
