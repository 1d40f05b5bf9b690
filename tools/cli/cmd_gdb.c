#include "command/command.h"
#include "command/gdb_plugin.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns only if gdb cannot be started. */
static int become_gdb(struct invocation *call, const char *plugin)
{
    enum { OWN_ARGUMENTS = 5 };
    char *chosen = getenv("JVMSCOPE_GDB");
    char **arguments = checked(calloc(OWN_ARGUMENTS + call->operand_count + 1, sizeof *arguments));
    arguments[0] = chosen && *chosen ? chosen : "gdb";
    arguments[1] = "-iex";
    char *source;
    if (asprintf(&source, "source %s", plugin) < 0)
        source = NULL;
    arguments[2] = checked(source);
    int own = call->operand_count && strcmp(call->operands[0], "--no-agent") == 0;
    arguments[3] = "-iex";
    arguments[4] = own ? "set jvm-agent off" : "set jvm-agent on";
    for (int i = own; i < call->operand_count; i++)
        arguments[OWN_ARGUMENTS + i - own] = call->operands[i];
    execvp(arguments[0], arguments);

    jvmscope_error error = {.code = JVMSCOPE_ERROR_SYSTEM};
    snprintf(error.message, sizeof error.message,
             "cannot run %.200s: %s; install gdb, or set JVMSCOPE_GDB to its path", arguments[0],
             strerror(errno));
    free(source);
    free(arguments);
    return report_error(call, &error);
}

static int run(struct invocation *call)
{
    static const jvmscope_error missing = {JVMSCOPE_ERROR_NOT_FOUND,
                                           "the gdb plug-in is not at " JVMSCOPE_BIN_TO_GDB_PLUGIN
                                           " from this program; install jvmscope again"};
    char *plugin = gdb_plugin_path();
    if (!plugin)
        return report_error(call, &missing);
    int status = EXIT_WHOLE;
    if (call->operand_count == 1 && strcmp(call->operands[0], "--print-plugin") == 0) {
        out_plain(&call->out, plugin);
        out_newline(&call->out);
    } else {
        status = become_gdb(call, plugin);
    }
    free(plugin);
    return status;
}

const struct command gdb_command = {
    .name = "gdb",
    .operands = "[GDB ARGUMENTS]",
    .summary = "Start gdb with Java frames, breakpoints and steps",
    .details =
        "The arguments go to gdb, as in `jvmscope gdb --args java Main`, `jvmscope gdb -p PID`\n"
        "and `jvmscope gdb java core`. JVMSCOPE_GDB names another gdb than the one on the\n"
        "PATH. In gdb, `help jvm` lists the added commands.",
    .options =
        (const struct option_spec[]){
            {"print-plugin", NULL, "only print the path to `source` in a .gdbinit", 0},
            {"no-agent", NULL, "as the first argument: load no agent, so no Java breakpoints", 0},
            {0},
        },
    .run = run,
    .passes_arguments = true,
};
