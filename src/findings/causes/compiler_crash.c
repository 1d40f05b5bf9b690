/* A compiler thread failed. Leaving its method to the interpreter is the usual way around that. */
#include "findings/causes/cause.h"

struct finding *explain_compiler_crash(struct inquiry *inquiry, UNUSED const struct crash *crash)
{
    const char *method = inquiry->log ? inquiry->log->compiled : NULL;
    if (!method)
        return NULL;
    struct finding *finding = add_finding(inquiry, "compiler-crash", PROBLEM, true,
                                          "The JIT compiler crashed while it compiled %s", method);
    add_evidence(inquiry, finding, "to get around it: -XX:CompileCommand=exclude,%s", method);
    return finding;
}
