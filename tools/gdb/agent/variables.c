/* Copies a frame's variables to where the stubs' debug information says, for gdb's conditions. */
#include "gdb/agent/agent.h"

#include <stdlib.h>
#include <string.h>

static jvalue read_variable(jthread thread, const jvmtiLocalVariableEntry *entry)
{
    jvalue value = {.j = 0};
    switch (entry->signature[0]) {
    case 'L':
    case '[':
        (*jvmti)->GetLocalObject(jvmti, thread, 0, entry->slot, &value.l);
        break;
    case 'J':
        (*jvmti)->GetLocalLong(jvmti, thread, 0, entry->slot, &value.j);
        break;
    case 'F':
        (*jvmti)->GetLocalFloat(jvmti, thread, 0, entry->slot, &value.f);
        break;
    case 'D':
        (*jvmti)->GetLocalDouble(jvmti, thread, 0, entry->slot, &value.d);
        break;
    default:
        (*jvmti)->GetLocalInt(jvmti, thread, 0, entry->slot, &value.i);
    }
    return value;
}

jvalue *read_variables(jthread thread, jmethodID method, jlocation location)
{
    jint count;
    jvmtiLocalVariableEntry *table;
    if ((*jvmti)->GetLocalVariableTable(jvmti, method, &count, &table))
        return NULL;
    jvalue *values = calloc((size_t)count + 1, sizeof *values);
    for (jint i = 0; values && i < count; i++) {
        if (location < table[i].start_location ||
            location >= table[i].start_location + table[i].length)
            continue;
        /* Each copy of a `finally` block has entries of its own, but they share their stubs. */
        jvalue value = read_variable(thread, &table[i]);
        for (jint same = 0; same < count; same++)
            if (strcmp(table[same].name, table[i].name) == 0)
                values[same] = value;
    }
    for (jint i = 0; i < count; i++) {
        release(table[i].name);
        release(table[i].signature);
        release(table[i].generic_signature);
    }
    release(table);
    return values;
}
