#include "command/gdb_plugin.h"

#include "command/output.h"

char *gdb_plugin_path(void)
{
    char *program = realpath("/proc/self/exe", NULL), *relative;
    if (!program)
        return NULL;
    int directory_length = (int)(strrchr(program, '/') - program);
    if (asprintf(&relative, "%.*s/%s", directory_length, program, JVMSCOPE_BIN_TO_GDB_PLUGIN) < 0)
        relative = NULL;
    char *path = realpath(checked(relative), NULL);
    free(relative);
    free(program);
    return path;
}
