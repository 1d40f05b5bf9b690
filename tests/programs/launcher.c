/* Stands for `java`, so that clang can link a sanitizer's runtime into the executable. */
#include <dlfcn.h>
#include <jni.h>
#include <stdlib.h>

/* Arguments: libjvm.so, the class path option, the library path option, and one for Sanitized. */
int main(int argc, char **argv)
{
    void *library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;
    jint (*create)(JavaVM **, JNIEnv **, void *) =
        library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
    if (!create)
        return EXIT_FAILURE;
    JavaVMOption options[] = {
        {.optionString = argv[2]}, {.optionString = argv[3]}, {.optionString = "-Xmx64m"}};
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, sizeof options / sizeof *options, options, 0};
    JavaVM *vm;
    JNIEnv *env;
    if (create(&vm, &env, &arguments) != JNI_OK)
        return EXIT_FAILURE;
    jclass class = (*env)->FindClass(env, "Sanitized");
    jobject words = (*env)->NewObjectArray(env, 1, (*env)->FindClass(env, "java/lang/String"),
                                           (*env)->NewStringUTF(env, argv[4]));
    (*env)->CallStaticVoidMethod(
        env, class, (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V"), words);
    return (*vm)->DestroyJavaVM(vm);
}
