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
const struct listed_command commands[] = {
    {&why_command, "Start here"},
    {&stack_command, "It hangs"},
    {&locks_command, NULL},
    {&crash_command, "It crashed"},
    {&frame_command, NULL},
    {&disasm_command, NULL},
    {&whatis_command, NULL},
    {&top_command, "It burns CPU"},
    {&jit_command, NULL},
    {&memory_command, "Its memory fills"},
    {&histo_command, NULL},
    {&retained_command, NULL},
    {&paths_command, NULL},
    {&objects_command, NULL},
    {&hprof_command, NULL},
    {&print_command, "Look inside, or keep it for later"},
    {&info_command, NULL},
    {&capture_command, NULL},
    {&run_jvm_command, "Debug JNI code or the VM"},
    {&sweep_command, NULL},
    {&gdb_command, NULL},
    {&dap_command, NULL},
    {&init_command, NULL},
    {&doctor_command, "Check the set-up"},
    {0},
};
// clang-format on
