#include "run/preload.h"

#include "command/output.h"
#include "run/settings.h"

static char *module_path(void)
{
    OWNED_TEXT program = realpath("/proc/self/exe", NULL);
    if (!program)
        return NULL;
    *strrchr(program, '/') = '\0';
    OWNED_TEXT path = formatted("%s/%s", program, JVMSCOPE_BIN_TO_PRELOADER);
    return realpath(path, NULL);
}

void preload_into_jvms(const char *runtime)
{
    OWNED_TEXT module = module_path();
    bool usable = module && !strpbrk(module, ": "); /* which would split the loader's list */
    if (usable)
        setenv(RUNTIME_VARIABLE, runtime, true);
    join_variable("LD_PRELOAD", usable ? module : runtime, getenv("LD_PRELOAD"));
}
