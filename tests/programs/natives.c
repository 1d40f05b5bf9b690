/* C values of each kind, JNI's among them, and the mistakes that are made with those. */
#include <jni.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum colour { RED, GREEN = 5, BLUE = -2 };

struct node {
    int id;
    unsigned flag : 1;
    int delta : 5;
    char tag[8];
    union {
        float weight;
        unsigned bits;
    };
    struct node *next;
};

static volatile bool holding;
static JNIEnv *holders_env;

static inline __attribute__((always_inline)) void sleep_for_ever(int depth)
{
    holding = true;
    while (holding && depth)
        pause(); /* the inlined line */
}

JNIEXPORT void JNICALL Java_Natives_inner(JNIEnv *env, jclass class)
{
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "not seen");
    sleep_for_ever(7); /* the calling line */
}

JNIEXPORT void JNICALL Java_Natives_hold(JNIEnv *env, jobject self, jstring label,
                                         jintArray numbers)
{
    static int calls = 9;
    struct node *last = calloc(1, sizeof *last);
    struct node first = {1, 1, -3, "first", {2.5F}, last};
    *last = (struct node){2, 0, 15, "last", {-1}, NULL};
    enum colour colour = BLUE;
    char letter = 'x';
    bool yes = true;
    long double wide = -1.25L;
    short grid[2][3] = {{1, 2, 3}, {4, 5, -6}};
    const char *text = "tab\t\"and\" \033[0m", *wild = (const char *)16;
    void (*function)(JNIEnv *, jclass) = Java_Natives_inner;
    jclass class = (*env)->GetObjectClass(env, self);
    jobject local = (*env)->NewStringUTF(env, "made here");
    jobject global = (*env)->NewGlobalRef(env, label);
    jweak weak = (*env)->NewWeakGlobalRef(env, numbers);
    jobject gone = (*env)->NewGlobalRef(env, self), dropped = (*env)->NewLocalRef(env, self);
    jobject nothing = NULL;
    jmethodID method = (*env)->GetMethodID(env, class, "twice", "(I)I");
    jmethodID callback = (*env)->GetStaticMethodID(env, class, "callBack", "()V");
    jfieldID field = (*env)->GetFieldID(env, class, "count", "J");
    jfieldID shared = (*env)->GetStaticFieldID(env, class, "total", "I");
    (*env)->DeleteGlobalRef(env, gone);
    (*env)->DeleteLocalRef(env, dropped);
    holders_env = env;
    (*env)->CallStaticVoidMethod(env, class, callback);
    int later = calls++;
    printf("%d %d %c %d %Lf %d %p %p %p %p %p %p %p %p %p %p %d", first.id, colour, letter, yes,
           wide, grid[0][0], text, wild, (void *)function, (void *)local, (void *)global,
           (void *)weak, (void *)nothing, (void *)method, (void *)field, (void *)shared, later);
    free(last);
}

JNIEXPORT void JNICALL Java_Natives_leak(JNIEnv *env, jclass class, jint count)
{
    while (!holding)
        usleep(1000);
    for (int i = 0; i < count; i++)
        (*env)->NewGlobalRef(env, class);
}

static void *use_foreign_environment(void *env)
{
    return (**(JNIEnv *)env).FindClass(env, "java/lang/String");
}

enum {
    DELETED_GLOBAL,
    DELETED_LOCAL,
    FOREIGN_ENVIRONMENT,
    UNCHECKED_EXCEPTION,
    NULL_POINTER,
    NULL_REFERENCE
};

JNIEXPORT void JNICALL Java_Natives_misuse(JNIEnv *env, jclass class, jint kind)
{
    jobject string = (*env)->NewStringUTF(env, "text");
    jobject global = (*env)->NewGlobalRef(env, string);
    (*env)->DeleteGlobalRef(env, global);
    (*env)->DeleteLocalRef(env, string);
    if (kind == FOREIGN_ENVIRONMENT) {
        pthread_t thread;
        pthread_create(&thread, NULL, use_foreign_environment, env);
        pthread_join(thread, NULL);
    } else if (kind == UNCHECKED_EXCEPTION) {
        jclass missing = (*env)->FindClass(env, "no/Such");
        (*env)->AllocObject(env, missing);
    } else if (kind == NULL_POINTER) {
        *(volatile int *)(*env)->ExceptionOccurred(env) = 1;
    } else {
        jclass found = (*env)->GetObjectClass(env, kind == DELETED_GLOBAL  ? global
                                                   : kind == DELETED_LOCAL ? string
                                                                           : NULL);
        (*env)->DeleteLocalRef(env, found);
    }
    (*env)->DeleteLocalRef(env, class);
}
