#include "cli/commands.h"

extern const struct command why_command;
extern const struct command stack_command;
extern const struct command top_command;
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
extern const struct command retained_command;
extern const struct command paths_command;
extern const struct command objects_command;
extern const struct command hprof_command;
extern const struct command gdb_command;
extern const struct command dap_command;
extern const struct command memory_command;
extern const struct command doctor_command;
extern const struct command init_command;

/* In the order of the help. */
// clang-format off
const struct command *const commands[] = {
    &why_command,
    &stack_command,
    &top_command,
    &frame_command,
    &disasm_command,
    &print_command,
    &whatis_command,
    &crash_command,
    &locks_command,
    &jit_command,
    &info_command,
    &histo_command,
    &retained_command,
    &paths_command,
    &objects_command,
    &hprof_command,
    &memory_command,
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
