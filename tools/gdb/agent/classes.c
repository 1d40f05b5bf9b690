/* Tells the plug-in of a class's methods, lines and variables, and gives each line a stub. */
#include "gdb/agent/agent.h"

#include <classfile_constants.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct method *described_methods;
static void *methods_by_id;

static int compare_ids(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct method *)left)->id;
    uintptr_t b = (uintptr_t)((const struct method *)right)->id;
    return (a > b) - (a < b);
}

static int compare_starts(const void *left, const void *right)
{
    return (int)(((const struct line *)left)->start - ((const struct line *)right)->start);
}

int line_number_at(jmethodID method, jlocation location)
{
    jint count;
    jvmtiLineNumberEntry *table, best = {.start_location = -1};
    if ((*jvmti)->GetLineNumberTable(jvmti, method, &count, &table))
        return 0;
    for (jint i = 0; i < count; i++)
        if (table[i].start_location <= location && table[i].start_location >= best.start_location)
            best = table[i];
    release(table);
    return best.line_number;
}

char *class_name(jclass class)
{
    char *name;
    if ((*jvmti)->GetClassSignature(jvmti, class, &name, NULL))
        return NULL;
    if (name[0] == 'L') {
        size_t length = strlen(name) - strlen("L;");
        memmove(name, name + 1, length);
        name[length] = '\0';
    }
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

/* Takes the text, which may be NULL. A name may hold any character, our separators too. */
static void put_field(FILE *out, char *text)
{
    fputc('\t', out);
    for (const char *at = text; at && *at; at++)
        fputc((unsigned char)*at < ' ' ? '?' : *at, out);
    release(text);
}

static struct method *find_method(jmethodID id)
{
    struct method **found = tfind(&(struct method){.id = id}, &methods_by_id, compare_ids);
    return found ? *found : NULL;
}

/* One without a table of lines gets line 0, so that it can still be stopped at by name. */
static struct method *add_method(jmethodID id)
{
    jint count = 0;
    jvmtiLineNumberEntry *table = NULL;
    if ((*jvmti)->GetLineNumberTable(jvmti, id, &count, &table))
        count = 0;
    int line_count = count ? count : 1;
    struct method *method = calloc(1, sizeof *method + (size_t)line_count * sizeof(struct line));
    if (method) {
        *method = (struct method){described_methods, id, stubs_take(line_count), line_count};
        for (jint i = 0; i < count; i++)
            method->lines[i] =
                (struct line){.start = table[i].start_location, .number = table[i].line_number};
        qsort(method->lines, line_count, sizeof(struct line), compare_starts);
    }
    release(table);
    if (method && method->stubs && tsearch(method, &methods_by_id, compare_ids))
        return described_methods = method;
    free(method);
    return NULL;
}

static void put_variables(FILE *out, jmethodID id)
{
    jint count, argument_slots;
    jvmtiLocalVariableEntry *table;
    if ((*jvmti)->GetArgumentsSize(jvmti, id, &argument_slots) ||
        (*jvmti)->GetLocalVariableTable(jvmti, id, &count, &table))
        return;
    for (jint i = 0; i < count; i++) {
        fprintf(out, "\nvariable\t%d\t%d\t%d", (int)table[i].start_location, table[i].length,
                table[i].slot < argument_slots);
        put_field(out, table[i].name);
        put_field(out, table[i].signature);
        release(table[i].generic_signature);
    }
    release(table);
}

static bool put_method(FILE *out, jmethodID id)
{
    jint modifiers;
    char *name = NULL;
    if (find_method(id) || (*jvmti)->GetMethodModifiers(jvmti, id, &modifiers) ||
        modifiers & (JVM_ACC_NATIVE | JVM_ACC_ABSTRACT | JVM_ACC_BRIDGE))
        return false;
    const struct method *method = add_method(id);
    if (!method)
        return false;
    (*jvmti)->GetMethodName(jvmti, id, &name, NULL, NULL);
    fputs("\nmethod", out);
    put_field(out, name);
    for (int i = 0; i < method->line_count; i++)
        fprintf(out, "\nline\t%d\t%d\t%" PRIuPTR, (int)method->lines[i].start,
                method->lines[i].number, (uintptr_t)stub_of(method, &method->lines[i]));
    put_variables(out, id);
    return true;
}

void describe_class(JNIEnv *jni, jclass class)
{
    jint count;
    jmethodID *methods;
    if ((*jvmti)->GetClassMethods(jvmti, class, &count, &methods))
        return;
    char *message = NULL, *file = NULL;
    size_t size;
    FILE *out = open_memstream(&message, &size);
    if (out) {
        (*jvmti)->GetSourceFileName(jvmti, class, &file);
        fputs("class", out);
        put_field(out, class_name(class));
        put_field(out, file);
        bool is_news = false;
        for (jint i = 0; i < count; i++)
            is_news |= put_method(out, methods[i]);
        if (is_news)
            (*jni)->NewGlobalRef(jni, class); /* its methods' ids must stay good */
        if (fclose(out) == 0 && is_news)
            jvmscope_agent_notify(message);
    }
    free(message);
    release(methods);
}

struct method *described_method(JNIEnv *jni, jmethodID id)
{
    jclass class;
    if (!find_method(id) && !(*jvmti)->GetMethodDeclaringClass(jvmti, id, &class))
        describe_class(jni, class);
    return find_method(id);
}

struct line *line_at(struct method *method, jlocation location)
{
    int index = method->line_count - 1;
    while (index > 0 && method->lines[index].start > location)
        index--;
    return &method->lines[index];
}

/* A line whose code is in several pieces has one stub, since gdb would break at only one. */
char *stub_of(const struct method *method, const struct line *line)
{
    size_t first = 0;
    while (method->lines[first].number != line->number)
        first++;
    return method->stubs + first * STUB_SIZE;
}
