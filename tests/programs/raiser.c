/* The native half of Raiser.java. */
#include <jni.h>
#include <signal.h>

static void carry_on(int number)
{
    (void)number;
}

JNIEXPORT void JNICALL Java_Raiser_raise(JNIEnv *env, jclass class, jint number, jchar handler)
{
    (void)env, (void)class;
    struct sigaction jvms, ours = {.sa_handler = handler == 'o' ? carry_on : SIG_DFL};
    sigaction(number, handler == 'j' ? NULL : &ours, &jvms);
    raise(number);
    sigaction(number, &jvms, NULL);
}
