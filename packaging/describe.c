/*
 * usage: describe man|bash|zsh TEMPLATE OUTPUT
 * Copies a template, with the table of commands in place of its line "@COMMANDS@".
 */
#include "cli/commands.h"

#include <stdlib.h>
#include <string.h>

typedef void option_writer(FILE *out, const struct option_spec *option);

static void each_option(FILE *out, const struct option_spec *option, option_writer *write)
{
    for (; option && option->name; option++)
        write(out, option);
}

/* As the command's parser takes them. */
static void all_options(FILE *out, const struct command *command, option_writer *write)
{
    each_option(out, command->options, write);
    if (!command->passes_arguments)
        each_option(out, shared_options, write);
}

static void write_roff(FILE *out, const char *text)
{
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
            fputs("\\&", out);
        if (*at == '`')
            fputs((quoted = !quoted) ? "\\fB" : "\\fR", out);
        else if (*at == '-' || *at == '\\')
            fputs(*at == '-' ? "\\-" : "\\e", out);
        else
            fputc(*at, out);
    }
}

static void write_man_option(FILE *out, const struct option_spec *option)
{
    fputs(".TP\n\\fB", out);
    if (option->letter)
        fprintf(out, "\\-%c\\fR, \\fB", option->letter);
    fputs("\\-\\-", out);
    write_roff(out, option->name);
    if (option->argument)
        fprintf(out, " \\fI%s", option->argument);
    fputs("\\fR\n", out);
    write_roff(out, option->help);
    fputc('\n', out);
}

static void write_man(FILE *out)
{
    for (const struct listed_command *row = commands; row->command; row++) {
        const struct command *command = row->command;
        if (row->heading)
            fprintf(out, ".SH \"COMMANDS: %s\"\n", row->heading);
        fprintf(out, ".SS %s%s%s", command->name, command->run ? "" : " TARGET",
                command->operands ? " " : "");
        write_roff(out, command->operands ?: "");
        fputc('\n', out);
        write_roff(out, command->summary);
        fputs(command->details ? ".\n.PP\n" : ".", out);
        write_roff(out, command->details ?: "");
        fputc('\n', out);
        each_option(out, command->options, write_man_option);
    }
    fputs(".SH OPTIONS OF EVERY COMMAND\n", out);
    each_option(out, shared_options, write_man_option);
}

static void write_bash_option(FILE *out, const struct option_spec *option)
{
    fprintf(out, " [--%s]='%s'", option->name, option->argument ?: "");
    if (option->letter)
        fprintf(out, " [-%c]='%s'", option->letter, option->argument ?: "");
}

static void write_bash(FILE *out)
{
    fputs("    local names='", out);
    for (const struct listed_command *row = commands; row->command; row++)
        fprintf(out, "%s%s", row == commands ? "" : " ", row->command->name);
    fputs("'\n    case ${COMP_WORDS[1]} in\n", out);
    for (const struct listed_command *row = commands; row->command; row++) {
        fprintf(out, "    %s) takes_target=%d options=(", row->command->name, !row->command->run);
        all_options(out, row->command, write_bash_option);
        fputs(" ) ;;\n", out);
    }
    fputs("    esac\n", out);
}

/* Inside single quotes, and inside the brackets or colons of a specification. */
static void write_zsh_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("[]:\\", *text))
            fputc('\\', out);
        if (*text == '\'')
            fputs("'\\'", out);
        fputc(*text, out);
    }
}

static void write_zsh_spelling(FILE *out, const struct option_spec *option, const char *dashes,
                               const char *name, const char *joined)
{
    fprintf(out, "\n        '*%s%s%s[", dashes, name, option->argument ? joined : "");
    write_zsh_text(out, option->help);
    fputc(']', out);
    if (option->argument)
        fprintf(out, ":%s:{_jvmscope_value \"%s\"}", option->argument, option->argument);
    fputc('\'', out);
}

static void write_zsh_option(FILE *out, const struct option_spec *option)
{
    write_zsh_spelling(out, option, "--", option->name, "=");
    if (option->letter)
        write_zsh_spelling(out, option, "-", (const char[]){option->letter, '\0'}, "+");
}

static void write_zsh(FILE *out)
{
    for (const struct listed_command *row = commands; row->command; row++) {
        if (row->heading)
            fprintf(out, "    headings+=('%s')\n", row->heading);
        fprintf(out, "    names+=($#headings'/%s:", row->command->name);
        write_zsh_text(out, row->command->summary);
        fputs("')\n", out);
    }
    fputs("    case $words[2] in\n", out);
    for (const struct listed_command *row = commands; row->command; row++) {
        fprintf(out, "    %s) takes_target=%d options=(", row->command->name, !row->command->run);
        all_options(out, row->command, write_zsh_option);
        fputs(") ;;\n", out);
    }
    fputs("    esac\n", out);
}

static bool fill_in(const char *template, const char *output, void (*write_commands)(FILE *))
{
    FILE *in = fopen(template, "r");
    if (!in)
        return false;
    FILE *out = fopen(output, "w");
    char *line = NULL;
    for (size_t capacity = 0; out && getline(&line, &capacity, in) > 0;) {
        if (strcmp(line, "@COMMANDS@\n") == 0)
            write_commands(out);
        else
            fputs(line, out);
    }
    free(line);
    fclose(in);
    return out && fclose(out) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_USAGE;
    bool man = strcmp(argv[1], "man") == 0, bash = strcmp(argv[1], "bash") == 0;
    if (fill_in(argv[2], argv[3], man ? write_man : bash ? write_bash : write_zsh))
        return EXIT_SUCCESS;
    perror(argv[3]);
    return EXIT_FAILURE;
}
