/* The JVM was told to give up at its first OutOfMemoryError. */
#include "base/text.h"
#include "findings/causes/cause.h"

struct finding *explain_java_memory(struct inquiry *inquiry, const struct crash *crash)
{
    static const char words[] = "OutOfMemory encountered: ";
    const char *found = crash->kind == CRASH_VM_ERROR ? strstr(crash->message ?: "", words) : NULL;
    if (!found)
        return NULL;
    struct finding *finding =
        add_finding(inquiry, "java-out-of-memory", PROBLEM, true,
                    "The program ran out of memory: %s", found + strlen(words));
    add_evidence(inquiry, finding, "the last thread to allocate is seldom the one to blame");
    if (!inquiry->log && !inquiry->only_area)
        add_next(inquiry, finding, "histo", "");
    return finding;
}
