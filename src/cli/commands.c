#include "command.h"

extern const struct command stack_command;
extern const struct command frame_command;
extern const struct command disasm_command;
extern const struct command print_command;
extern const struct command whatis_command;
extern const struct command crash_command;
extern const struct command locks_command;
extern const struct command jit_command;
extern const struct command info_command;
extern const struct command capture_command;
extern const struct command run_jvm_command;
extern const struct command sweep_command;
extern const struct command histo_command;
extern const struct command hprof_command;
extern const struct command gdb_command;
extern const struct command dap_command;
extern const struct command doctor_command;
extern const struct command init_command;

/* In the order of the help. */
// clang-format off
const struct command *const commands[] = {
    &stack_command,
    &frame_command,
    &disasm_command,
    &print_command,
    &whatis_command,
    &crash_command,
    &locks_command,
    &jit_command,
    &info_command,
    &histo_command,
    &hprof_command,
    &capture_command,
    &run_jvm_command,
    &sweep_command,
    &gdb_command,
    &dap_command,
    &doctor_command,
    &init_command,
    NULL,
};
// clang-format on

const struct option_spec shared_options[] = {
    {"json", NULL, "write one JSON object instead of text", 0},
    {"sysroot", "DIR", "look for the target's files under DIR", 0},
    {"lib-path", "DIR", "also look for its libraries in DIR (repeatable)", 0},
    {"source-path", "DIR", "look for source files in DIR (repeatable)", 0},
    {"color", "WHEN", "auto, always or never; auto heeds NO_COLOR", 0},
    {"help", NULL, "show this help", 'h'},
    {"version", NULL, "show the version", 0},
    {0},
};
