/* The native half of Populated.java. */
#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static JavaVM *vm;
static sem_t attached;

static void *hold_attached(void *class)
{
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "attached", NULL};
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments);
    for (int i = 0; i < 20; i++)
        (*env)->AllocObject(env, class);
    sem_post(&attached);
    for (;;)
        pause();
}

/* Makes local references on a thread that has no Java frame. */
JNIEXPORT void JNICALL Java_Populated_holdAttached(JNIEnv *env, jclass class, jclass local)
{
    (void)class;
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    sem_init(&attached, 0, 0);
    pthread_create(&thread, NULL, hold_attached, (*env)->NewGlobalRef(env, local));
    while (sem_wait(&attached) != 0)
        continue;
}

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
