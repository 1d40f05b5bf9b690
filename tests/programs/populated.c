/* The native half of Populated.java. */
#include <jni.h>

JNIEXPORT void JNICALL Java_Populated_holdNatively(JNIEnv *env, jclass class, jclass global,
                                                   jclass local, jint locals, jobject body)
{
    (void)class;
    jobject object = (*env)->AllocObject(env, global);
    (*env)->DeleteGlobalRef(env, (*env)->NewGlobalRef(env, body));
    (*env)->NewGlobalRef(env, object);
    (*env)->DeleteLocalRef(env, object);
    for (jint i = 0; i < locals; i++) {
        if (i == locals - 5)
            (*env)->PushLocalFrame(env, 16);
        (*env)->AllocObject(env, local);
    }
    jclass runnable = (*env)->GetObjectClass(env, body);
    (*env)->CallVoidMethod(env, body, (*env)->GetMethodID(env, runnable, "run", "()V"));
}
