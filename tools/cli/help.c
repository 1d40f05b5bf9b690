#include "cli/commands.h"

enum { SUMMARY_COLUMN = 12, HELP_COLUMN = 24 };

static void write_options(struct output *out, const char *heading, const struct option_spec *spec)
{
    out_format(out, "\n%s:\n", heading);
    for (; spec->name; spec++) {
        out_plain(out, "  ");
        if (spec->letter)
            out_format(out, "-%c, ", spec->letter);
        out_format(out, "--%s %s", spec->name, spec->argument ? spec->argument : "");
        out_pad(out, HELP_COLUMN);
        out_plain(out, spec->help);
        out_newline(out);
    }
}

void write_overview(struct output *out)
{
    out_format(out, "Usage: jvmscope COMMAND TARGET [OPTIONS]\n\n"
                    "Java and native stacks, with values, from any JVM core or process.\n"
                    "TARGET is a core file or a pid (write ./123 for a file of that name).\n");
    for (const struct listed_command *row = commands; row->command; row++) {
        if (row->heading)
            out_format(out, "\n%s:\n", row->heading);
        out_format(out, "  %s", row->command->name);
        out_pad(out, SUMMARY_COLUMN);
        out_format(out, "%s\n", row->command->summary);
    }
    write_options(out, "Options", shared_options);
    out_format(out, "\nExit status: 0 whole answer, 1 no answer, 2 usage, 3 partial answer.\n"
                    "`jvmscope COMMAND --help` describes one command.\n");
}

void write_help(struct output *out, const struct command *command, bool takes_target)
{
    bool options_first = command->operands && strncmp(command->operands, "-- ", 3) == 0;
    out_format(out, "Usage: jvmscope %s%s%s%s%s%s\n\n%s.\n", command->name,
               options_first ? " [OPTIONS]" : "", takes_target ? " TARGET" : "",
               command->operands ? " " : "", command->operands ? command->operands : "",
               options_first ? "" : " [OPTIONS]", command->summary);
    if (command->details)
        out_format(out, "\n%s\n", command->details);
    if (takes_target)
        out_format(out, "\nTARGET is a core file or a pid.\n");
    if (command->options)
        write_options(out, "Options", command->options);
    if (!command->passes_arguments)
        write_options(out, "Options of every command", shared_options);
}
