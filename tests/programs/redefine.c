#include <jvmti.h>

JNIEXPORT jint JNICALL Java_Redefined_redefine(JNIEnv *env, jclass self, jclass subject,
                                               jbyteArray classFile)
{
    (void)self;
    JavaVM *vm;
    jvmtiEnv *tool;
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2);
    (*tool)->AddCapabilities(tool, &(jvmtiCapabilities){.can_redefine_classes = 1});
    jbyte *bytes = (*env)->GetByteArrayElements(env, classFile, NULL);
    jvmtiClassDefinition definition = {subject, (*env)->GetArrayLength(env, classFile),
                                       (unsigned char *)bytes};
    jvmtiError error = (*tool)->RedefineClasses(tool, 1, &definition);
    (*env)->ReleaseByteArrayElements(env, classFile, bytes, JNI_ABORT);
    return (jint)error;
}
