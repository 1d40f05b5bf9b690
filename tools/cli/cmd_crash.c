#include "render/crash_screen.h"

static const void *read_report(struct invocation *call, jvmscope_error *error)
{
    return read_crash_screen(call, jvmscope_read_crash(call->session, error), error);
}

const struct command crash_command = {
    .name = "crash",
    .summary = "Why the JVM died: the first signal, its frames, instruction and registers",
    .options =
        (const struct option_spec[]){
            {"locals", NULL, "show each frame's parameters and local variables", 0},
            {0},
        },
    .read = read_report,
    .write_text = write_crash_screen,
    .write_json = stream_crash_screen,
};
