#include "command/command.h"

#include "base/nearest.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_CODE = UCHAR_MAX + 1 };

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

/* A command's options in the form that getopt_long takes. */
struct option_table {
    const struct option_spec *specs[MAX_OPTIONS];
    struct option options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 2];
    int count;
};

static void add_options(struct option_table *table, const struct option_spec *spec)
{
    for (; spec && spec->name && table->count < MAX_OPTIONS; spec++, table->count++) {
        table->specs[table->count] = spec;
        table->options[table->count] =
            (struct option){.name = spec->name,
                            .has_arg = spec->argument ? required_argument : no_argument,
                            .val = spec->letter ? spec->letter : FIRST_LONG_CODE + table->count};
        char *end = strchr(table->letters, '\0');
        end[0] = spec->letter;
        if (spec->letter && spec->argument)
            end[1] = ':';
    }
}

static const struct option_spec *spec_for(const struct option_table *table, int code)
{
    for (int i = 0; i < table->count; i++)
        if (table->options[i].val == code)
            return table->specs[i];
    return NULL;
}

static bool is_number(const char *text)
{
    return is_all_digits(text) && strtoull(text, NULL, 10) <= INT_MAX;
}

static bool is_valid(struct invocation *call, const struct option_spec *spec, const char *value)
{
    if (spec->argument && strcmp(spec->argument, "N") == 0 && !is_number(value)) {
        usage_error(call, "--%s takes a number from 0 to %d, not '%s'", spec->name, INT_MAX, value);
        return false;
    }
    if (strcmp(spec->name, "color") == 0 && strcmp(value, "auto") != 0 &&
        strcmp(value, "always") != 0 && strcmp(value, "never") != 0) {
        usage_error(call, "--color takes auto, always or never, not '%s'", value);
        return false;
    }
    return true;
}

static void report_bad_option(struct invocation *call, const struct option_table *table, int code,
                              const char *word)
{
    const struct option_spec *meant = spec_for(table, optopt);
    char typed[LONGEST_NEAR_NAME + 1], known[LONGEST_NEAR_NAME + 1];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    struct nearest nearest = {.wanted = typed};
    for (int i = 0; i < table->count; i++) {
        snprintf(known, sizeof known, "--%s", table->specs[i]->name);
        nearest_consider(&nearest, known);
    }
    if (meant)
        usage_error(call, code == ':' ? "--%s needs a value" : "--%s takes no value", meant->name);
    else if (optopt)
        usage_error(call, "unknown option '-%c'", optopt);
    else
        usage_error(call, "unknown option '%s'%s", word, nearest.remark);
}

/* getopt_long also takes the start of a name, which a later option would make ambiguous. */
static bool is_spelled_out(struct invocation *call, const struct option_spec *spec, char **argv)
{
    const char *word = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];
    if (strcspn(word, "=") == strlen("--") + strlen(spec->name))
        return true;
    usage_error(call, "unknown option '%s'; write --%s in full", word, spec->name);
    return false;
}

bool parse_arguments(struct invocation *call, int argc, char **argv)
{
    struct option_table table = {.letters = ":"};
    add_options(&table, call->command->options);
    add_options(&table, shared_options);

    optind = 0; /* starts afresh */
    for (int code, long_index = -1;
         (code = getopt_long(argc, argv, table.letters, table.options, &long_index)) != -1;
         long_index = -1) {
        const struct option_spec *spec = spec_for(&table, code);
        if (!spec) {
            report_bad_option(call, &table, code, argv[optind - 1]);
            return false;
        }
        const char *value = optarg ? optarg : "";
        if ((long_index >= 0 && !is_spelled_out(call, spec, argv)) || !is_valid(call, spec, value))
            return false;
        call->options =
            checked(reallocarray(call->options, call->option_count + 1, sizeof *call->options));
        call->options[call->option_count++] = (struct given_option){spec, value};
    }
    call->operands = argv + optind;
    call->operand_count = argc - optind;
    return true;
}

const char *option_text(const struct invocation *call, const char *name)
{
    for (size_t i = call->option_count; i-- > 0;)
        if (strcmp(call->options[i].spec->name, name) == 0)
            return call->options[i].value;
    return NULL;
}

const char *check_output_file(const struct invocation *call)
{
    const char *path = option_text(call, "output");
    if (!path)
        return "-o FILE is needed, the file to write";
    return strcmp(path, "-") == 0 ? "this cannot be written to standard output; give -o a file"
                                  : NULL;
}

bool option_given(const struct invocation *call, const char *name)
{
    return option_text(call, name) != NULL;
}

unsigned option_number(const struct invocation *call, const char *name, unsigned absent)
{
    const char *text = option_text(call, name);
    return text ? (unsigned)strtoul(text, NULL, 10) : absent;
}

const char *check_limit(const struct invocation *call)
{
    return option_number(call, "limit", 1) ? NULL : "--limit must be at least 1";
}

const char **option_values(const struct invocation *call, const char *name)
{
    const char **values = checked(calloc(call->option_count + 1, sizeof *values));
    for (size_t i = 0, count = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].spec->name, name) == 0)
            values[count++] = call->options[i].value;
    return values;
}

bool parse_address(const char *text, jvmscope_address *address)
{
    if (strncasecmp(text, "0x", 2) != 0 || !text[2] ||
        text[2 + strspn(text + 2, "0123456789abcdefABCDEF")])
        return false;
    errno = 0;
    *address = strtoull(text, NULL, 16);
    return errno == 0;
}
