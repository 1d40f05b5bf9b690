/* Takes SIGSEGV from the JVM, as crash reporters and language runtimes do. */
#include <jni.h>

#include <signal.h>
#include <stdlib.h>

static void give_up(int number)
{
    abort();
}

static void raise_anew(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void stand_down(int number)
{
    signal(number, SIG_DFL);
}

JNIEXPORT void JNICALL Java_Saboteur_install(JNIEnv *env, jclass class, jint kind)
{
    struct sigaction actions[] = {{.sa_handler = SIG_DFL},
                                  {.sa_handler = give_up, .sa_flags = SA_SIGINFO},
                                  {.sa_handler = raise_anew},
                                  {.sa_handler = give_up},
                                  {.sa_handler = stand_down}};
    sigaction(SIGSEGV, &actions[kind], NULL);
}
