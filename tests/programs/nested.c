/* The native half of Nested.java. */
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

static JavaVM *java_vm;
static jclass nested_class;
static volatile sig_atomic_t handlers_entered;

OWN_FRAME static jint call_java(JNIEnv *env, jclass class, jint depth)
{
    jmethodID method = (*env)->GetStaticMethodID(env, class, "callBack", "(II)I");
    return (*env)->CallStaticIntMethod(env, class, method, depth, __LINE__);
}

JNIEXPORT jint JNICALL Java_Nested_descend(JNIEnv *env, jclass class, jint depth)
{
    return call_java(env, class, depth) + 1;
}

static void sleeping_handler(int signal_number)
{
    (void)signal_number;
    handlers_entered++;
    for (;;)
        pause();
}

JNIEXPORT void JNICALL Java_Nested_sleepInSignalHandler(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    struct sigaction action = {.sa_handler = sleeping_handler};
    sigaction(SIGURG, &action, NULL);
    raise(SIGURG);
}

JNIEXPORT jint JNICALL Java_Nested_signalHandlersEntered(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return handlers_entered;
}

static void *plain_thread(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *attaching_thread(void *unused)
{
    JNIEnv *env;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "attached"};
    (*java_vm)->AttachCurrentThreadAsDaemon(java_vm, (void **)&env, &arguments);
    jmethodID method = (*env)->GetStaticMethodID(env, nested_class, "fromAttachedThread", "()V");
    (*env)->CallStaticVoidMethod(env, nested_class, method);
    return unused;
}

JNIEXPORT void JNICALL Java_Nested_startNativeThreads(JNIEnv *env, jclass class)
{
    (*env)->GetJavaVM(env, &java_vm);
    nested_class = (*env)->NewGlobalRef(env, class);
    pthread_t thread;
    pthread_create(&thread, NULL, plain_thread, NULL);
    pthread_create(&thread, NULL, attaching_thread, NULL);
}
