/*
 * Where a frame that is in a call can go on. JVMTI could report the call's end, but the mere
 * capability has HotSpot deoptimize each frame that an exception passes through.
 */
#include "gdb/agent/agent.h"

#include <classfile_constants.h>

/* A compiler starts a line at each handler, and the handler starts by taking the exception. */
static bool may_start_handler(unsigned char opcode)
{
    return opcode == JVM_OPC_astore || opcode == JVM_OPC_pop || opcode == JVM_OPC_dup ||
           opcode == JVM_OPC_wide || (opcode >= JVM_OPC_astore_0 && opcode <= JVM_OPC_astore_3);
}

void trap_returns_to(jvmtiFrameInfo frame, uint64_t step)
{
    static const unsigned char lengths[JVM_OPC_MAX + 1] = JVM_OPCODE_LENGTH_INITIALIZER;
    jint size, count;
    unsigned char *code;
    if (frame.location < 0 || (*jvmti)->GetBytecodes(jvmti, frame.method, &size, &code))
        return;
    if (frame.location < size && code[frame.location] <= JVM_OPC_MAX) {
        /* A switch, whose length varies, calls nothing. */
        jlocation next = frame.location + lengths[code[frame.location]];
        if (next > frame.location && next < size)
            trap_set((jvmtiFrameInfo){frame.method, next}, step);
    }
    jvmtiLineNumberEntry *lines;
    if (!(*jvmti)->GetLineNumberTable(jvmti, frame.method, &count, &lines)) {
        for (jint i = 0; i < count; i++)
            if (lines[i].start_location < size && may_start_handler(code[lines[i].start_location]))
                trap_set((jvmtiFrameInfo){frame.method, lines[i].start_location}, step);
        release(lines);
    }
    release(code);
}
