/* What a command is. Each has a file, cli/cmd_NAME.c, and a line in cli/commands.c. */
#pragma once

#include "command/json.h"
#include "command/output.h"
#include "command/place_cache.h"
#include "command/progress.h"
#include "command/spool.h"

enum exit_code { EXIT_WHOLE = 0, EXIT_NO_ANSWER = 1, EXIT_USAGE = 2, EXIT_PARTIAL = 3 };

enum { MAX_OPTIONS = 24 }; /* of one command, the shared ones included */

struct option_spec {
    const char *name;
    const char *argument; /* its name in the help; NULL for a flag; "N" must be a number */
    const char *help;
    char letter; /* of the short form, or 0 */
};

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

/* One run of a command. */
struct invocation {
    const struct command *command;
    struct given_option *options;
    size_t option_count;
    const char *target;
    char **operands; /* those after TARGET, ending in NULL */
    int operand_count;
    jvmscope_session *session;
    struct output out, err;
    struct json_stream json;
    struct place_cache places;
    struct page *page;                   /* with --html; or NULL */
    struct spool *spool;                 /* of output that `read` has made; or NULL */
    struct awaited_locks *awaited_locks; /* for `stack --format jstack`; freed at the end */
    jvmscope_error broke_off;            /* why the output ends early, if it has a message */
    bool partial;                        /* the output says that something could not be read */
    /* The answer is about things that were all found, so only they decide the exit code. */
    bool self_contained;
    void *storage; /* from malloc, for a report that a command puts together; freed at the end */
};

struct page;

struct command {
    const char *name;
    const char *operands; /* those after TARGET, for the help; or NULL */
    int fewest_operands, most_operands;
    const char *summary;
    const char *details;               /* more help, or NULL */
    const struct option_spec *options; /* ending in {0}; or NULL */
    /* What is wrong with the arguments, or NULL. It runs before the target is opened. Optional. */
    const char *(*check)(const struct invocation *call);

    /* Runs while the target is paused, and may write only to the spool. NULL is failure. */
    const void *(*read)(struct invocation *call, jvmscope_error *error);
    bool reads_heap;       /* so the pause is to come between collections, as with --locals */
    bool pauses_itself;    /* `read` is given a target that is running, and may write a file */
    bool shows_all_stacks; /* and so the C library's lines */
    /* One of these runs afterwards, with what `read` gave. The JSON object is already open. */
    void (*write_text)(struct invocation *call, const void *report);
    void (*write_json)(struct invocation *call, const void *report);
    /* With --html, this runs last, and may pause the target again. Optional. */
    void (*write_page)(struct page *page, const void *report);

    /* Instead of those three when there are operands, which are further targets. Optional. */
    int (*run_on_several)(struct invocation *call);
    /* Instead of those three, for a command that takes no TARGET. Returns the exit code. */
    int (*run)(struct invocation *call);
    /* Its arguments are another program's, so all of them are operands, but a lone --help. */
    bool passes_arguments;
};

/* Ends in an empty entry. */
extern const struct option_spec shared_options[];

/* Reports what is wrong, if anything. The caller frees `call->options` either way. */
bool parse_arguments(struct invocation *call, int argc, char **argv);
/* These write a message to `call->err`, and return the exit code. */
int usage_error(struct invocation *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int report_error(struct invocation *call, const jvmscope_error *error);

bool option_given(const struct invocation *call, const char *name);
/* The last value given, or NULL. */
const char *option_text(const struct invocation *call, const char *name);
/* As `check`, for a command that cannot do with a --limit of 0. */
const char *check_limit(const struct invocation *call);
unsigned option_number(const struct invocation *call, const char *name, unsigned absent);
/* A `check` for a command that writes the file that -o names. */
const char *check_output_file(const struct invocation *call);
/* Every value given, ending in NULL. The caller frees the array. */
const char **option_values(const struct invocation *call, const char *name);

void write_warning(struct invocation *call, const char *warning);

/* The shared options in the library's form, with a progress bar. */
struct opening {
    struct jvmscope_open_options options;
    struct progress progress;
};

void opening_begin(struct opening *opening, const struct invocation *call);
void opening_end(struct opening *opening);

bool is_all_digits(const char *text);
bool parse_pid(const char *text, int *pid, jvmscope_error *error);

enum target_kind { TARGET_EITHER, TARGET_CORE, TARGET_PROCESS };

/* Of either kind, all digits means a pid. */
jvmscope_session *open_named_target(const char *target, enum target_kind kind,
                                    const struct jvmscope_open_options *options,
                                    jvmscope_error *error);
/* The same, with the paths that the shared options give. */
jvmscope_session *open_with_options(const struct invocation *call, const char *target,
                                    jvmscope_error *error);

/* "0x" and hexadecimal digits. */
bool parse_address(const char *text, jvmscope_address *address);
