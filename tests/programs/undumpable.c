#include <jni.h>
#include <sys/prctl.h>

JNIEXPORT void JNICALL Java_Undumpable_forbidDebuggers(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    prctl(PR_SET_DUMPABLE, 0);
}
