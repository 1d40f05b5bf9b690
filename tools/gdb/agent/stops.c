/* The events that the user can ask to stop at: a line, a throw, and a write to a field. */
#include "gdb/agent/agent.h"

enum { MOST_AT_ONCE = 16 };

/* What the plug-in finds behind a named stub's argument. */
struct occasion {
    uint64_t number; /* of the request */
    uint64_t type;   /* of the values, as a descriptor's first letter */
    jvalue value, old_value;
};

static void JNICALL on_breakpoint(jvmtiEnv *, JNIEnv *jni, jthread thread, jmethodID method,
                                  jlocation location)
{
    if (!step_has_stopped_at(method, location))
        stop_at_line(jni, thread, method, location, false);
}

static void stop_for_each(JNIEnv *jni, jthread thread, const char *class, const char *field,
                          struct occasion occasion)
{
    uint64_t numbers[MOST_AT_ONCE];
    size_t count = requests_naming(field ? "watch" : "throw", class, field, numbers, MOST_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        occasion.number = numbers[i];
        stop_at(jni, thread, field ? jvmscope_field_written : jvmscope_exception_thrown, &occasion);
    }
}

static void JNICALL on_exception(jvmtiEnv *, JNIEnv *jni, jthread thread, jmethodID method,
                                 jlocation, jobject exception, jmethodID catcher, jlocation)
{
    struct occasion occasion = {.type = 'L', .value.l = exception};
    if (!is_of_the_jdk(jni, method) || !catcher || !is_of_the_jdk(jni, catcher))
        stop_for_each(jni, thread, "*", NULL, occasion);
    for (jclass class = (*jni)->GetObjectClass(jni, exception); class;
         class = (*jni)->GetSuperclass(jni, class)) {
        char *name = class_name(class);
        if (name)
            stop_for_each(jni, thread, name, NULL, occasion);
        release(name);
    }
}

static jvalue read_field(JNIEnv *jni, jclass class, jobject object, jfieldID field, char type)
{
#define READ(letter, member, Type)                                                                 \
    case letter:                                                                                   \
        value.member = object ? (*jni)->Get##Type##Field(jni, object, field)                       \
                              : (*jni)->GetStatic##Type##Field(jni, class, field);                 \
        break
    jvalue value = {.j = 0};
    switch (type) {
        READ('Z', z, Boolean);
        READ('B', b, Byte);
        READ('C', c, Char);
        READ('S', s, Short);
        READ('I', i, Int);
        READ('J', j, Long);
        READ('F', f, Float);
        READ('D', d, Double);
    default:
        READ('L', l, Object);
    }
    return value;
#undef READ
}

static void JNICALL on_write(jvmtiEnv *, JNIEnv *jni, jthread thread, jmethodID, jlocation,
                             jclass class, jobject object, jfieldID field, char type, jvalue value)
{
    jclass declarer;
    char *name;
    if ((*jvmti)->GetFieldDeclaringClass(jvmti, class, field, &declarer) ||
        (*jvmti)->GetFieldName(jvmti, class, field, &name, NULL, NULL))
        return;
    char *owner = class_name(declarer);
    struct occasion occasion = {0, (uint64_t)type, value,
                                read_field(jni, declarer, object, field, type)};
    if (owner)
        stop_for_each(jni, thread, owner, name, occasion);
    release(owner);
    release(name);
}

void stops_listen(jvmtiEventCallbacks *callbacks)
{
    callbacks->Breakpoint = on_breakpoint;
    callbacks->Exception = on_exception;
    callbacks->FieldModification = on_write;
}
