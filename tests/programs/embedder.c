/* usage: embedder LIBJVM ARGUMENT OPTION... A program that is not `java`, and runs Shipped. */
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

enum { FIRST_OPTION = 3, MAX_OPTIONS = 32 };

__attribute__((noinline)) static int run_service(JNIEnv *env, const char *argument)
{
    jclass class = (*env)->FindClass(env, "Shipped");
    jmethodID entry = (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V");
    jobjectArray arguments = (*env)->NewObjectArray(
        env, 1, (*env)->FindClass(env, "java/lang/String"), (*env)->NewStringUTF(env, argument));
    (*env)->CallStaticVoidMethod(env, class, entry, arguments);
    return (*env)->ExceptionCheck(env);
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library || argc > MAX_OPTIONS)
        return puts(dlerror());
    JavaVMOption options[MAX_OPTIONS] = {0};
    for (int i = FIRST_OPTION; i < argc; i++)
        options[i - FIRST_OPTION].optionString = argv[i];
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, argc - FIRST_OPTION, options, JNI_FALSE};
    __typeof__(JNI_CreateJavaVM) *create = dlsym(library, "JNI_CreateJavaVM");
    JavaVM *vm;
    JNIEnv *env;
    return create(&vm, (void **)&env, &arguments) != JNI_OK || run_service(env, argv[2]);
}
