#include "dap/server.h"

const struct command dap_command = {
    .name = "dap",
    .operands = "[TARGET]",
    .most_operands = 1,
    .summary = "A Debug Adapter Protocol server on standard input and output, for editors",
    .details =
        "It shows a core, or a snapshot of a JVM that runs on. The launch or attach request\n"
        "names it as \"core\" or \"pid\"; without either, it is TARGET. With \"program\"\n"
        "and \"args\" it launches a JVM under gdb, with breakpoints and steps in Java and C.",
    .run = serve,
};
