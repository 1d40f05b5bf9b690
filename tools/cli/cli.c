#include "cli/cli.h"

#include "base/nearest.h"
#include "cli/commands.h"
#include "page/page.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool pause_for(const struct invocation *call, jvmscope_error *error)
{
    return call->command->reads_heap || option_given(call, "locals")
               ? jvmscope_pause_between_collections(call->session, error)
               : jvmscope_pause(call->session, error);
}

/* Nothing is written meanwhile, so no slow reader can keep the JVM paused. */
static const void *read_paused(struct invocation *call, jvmscope_error *error)
{
    const struct command *command = call->command;
    bool ready = command->pauses_itself || pause_for(call, error);
    const void *report = ready ? command->read(call, error) : NULL;
    jvmscope_resume(call->session);
    return report;
}

static void write_json(struct invocation *call, const void *report)
{
    struct json_stream *json = &call->json;
    stream_open_object(json, NULL);
    stream_members(json, json_pack("{si}", "schema", JSON_SCHEMA));
    call->command->write_json(call, report);
    stream_open_array(json, "warnings");
    for (size_t i = 0; i < jvmscope_warning_count(call->session); i++)
        stream_element(json, json_text(jvmscope_warning(call->session, i)));
    if (*call->broke_off.message)
        stream_element(json, json_text(call->broke_off.message));
    stream_close(json);
    stream_close(json);
    out_newline(&call->out);
}

static void write_warnings(struct invocation *call)
{
    for (size_t i = 0; i < jvmscope_warning_count(call->session); i++)
        write_warning(call, jvmscope_warning(call->session, i));
    if (*call->broke_off.message)
        write_warning(call, call->broke_off.message);
}

static int report_lack_of_memory(FILE *err)
{
    fputs("jvmscope: " OUT_OF_MEMORY_TEXT "\n", err);
    return EXIT_NO_ANSWER;
}

static int answer(struct invocation *call)
{
    jvmscope_error error;
    const void *report = read_paused(call, &error);
    if (!jvmscope_check_files(call->session, &error))
        return report_error(call, &error);
    if (report && option_given(call, "json"))
        write_json(call, report);
    else if (report)
        call->command->write_text(call, report);
    out_flush(&call->out);
    if (jvmscope_ran_out_of_memory(call->session))
        return report_lack_of_memory(call->err.file);
    write_warnings(call);
    if (!report)
        return report_error(call, &error);
    bool partial = call->partial || (!call->self_contained && jvmscope_is_partial(call->session));
    if (call->page && !page_write(call->page, call->command->write_page, report, &error))
        return report_error(call, &error);
    return partial ? EXIT_PARTIAL : EXIT_WHOLE;
}

static int open_and_answer(struct invocation *call)
{
    jvmscope_error error;
    call->session = open_with_options(call, call->target, &error);
    if (!call->session)
        return report_error(call, &error);
    int status = answer(call);
    jvmscope_close(call->session);
    return status;
}

static bool wants_colour(const struct invocation *call, FILE *file)
{
    const char *when = option_text(call, "color");
    if (when && strcmp(when, "auto") != 0)
        return strcmp(when, "always") == 0;
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(file));
}

static int write_version(struct invocation *call)
{
    out_format(&call->out, "jvmscope %s\n", jvmscope_version());
    return EXIT_WHOLE;
}

static int run_command(struct invocation *call)
{
    const struct command *command = call->command;
    bool takes_target = !command->run && !call->session;
    if (option_given(call, "help")) {
        write_help(&call->out, command, takes_target);
        return EXIT_WHOLE;
    }
    if (option_given(call, "version"))
        return write_version(call);

    if (takes_target) {
        if (!call->operand_count--)
            return usage_error(call, "%s needs a TARGET: a core file or a pid", command->name);
        call->target = *call->operands++;
    }
    if (call->operand_count < command->fewest_operands)
        return usage_error(call, "%s needs %s", command->name, command->operands);
    if (call->operand_count > command->most_operands)
        return usage_error(call, "unexpected argument '%s'",
                           call->operands[command->most_operands]);
    const char *complaint = command->check ? command->check(call) : NULL;
    if (complaint)
        return usage_error(call, "%s", complaint);

    call->out.colour = wants_colour(call, call->out.file);
    call->err.colour = wants_colour(call, call->err.file);
    if (command->run)
        return command->run(call);
    jvmscope_error error;
    if (command->write_page && option_given(call, "html") && !page_open(call, &error))
        return report_error(call, &error);
    if (command->run_on_several && call->operand_count)
        return call->session ? usage_error(call, "unexpected argument '%s'", *call->operands)
                             : command->run_on_several(call);
    return call->session ? answer(call) : open_and_answer(call);
}

static const struct command *find_command(const char *name)
{
    for (const struct listed_command *row = commands; row->command; row++)
        if (strcmp(row->command->name, name) == 0)
            return row->command;
    return NULL;
}

static int report_unknown_command(struct invocation *call, const char *word)
{
    struct nearest nearest = {.wanted = word};
    for (const struct listed_command *row = commands; row->command; row++)
        nearest_consider(&nearest, row->command->name);
    return usage_error(call, "unknown command '%s'%s", word,
                       word[0] == '-' ? "; options come after the command" : nearest.remark);
}

static int dispatch(struct invocation *call, int argc, char **argv)
{
    if (argc < 2) {
        write_overview(&call->err);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0)
        return write_version(call);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        const struct command *topic = argc > 2 ? find_command(argv[2]) : NULL;
        if (!topic && argc > 2)
            return report_unknown_command(call, argv[2]);
        if (topic)
            write_help(&call->out, topic, !topic->run && !call->session);
        else
            write_overview(&call->out);
        return EXIT_WHOLE;
    }
    call->command = find_command(word);
    if (!call->command)
        return report_unknown_command(call, word);
    if (call->command->run) {
        if (call->session)
            return usage_error(call, "%s does not read a target; run it from a shell", word);
        if (call->command->passes_arguments && !(argc == 3 && strcmp(argv[2], "--help") == 0)) {
            call->operands = argv + 2;
            call->operand_count = argc - 2;
            return call->command->run(call);
        }
    }
    return parse_arguments(call, argc - 1, argv + 1) ? run_command(call) : EXIT_USAGE;
}

struct command_line {
    struct invocation *call;
    int argc;
    char **argv;
    int status;
};

static void run_line(void *argument)
{
    struct command_line *line = argument;
    struct invocation *call = line->call;
    line->status = dispatch(call, line->argc, line->argv);
    out_flush(&call->out);
    if (call->out.failure) {
        out_format(&call->err, "jvmscope: cannot write the output: %s; send it somewhere else\n",
                   strerror(call->out.failure));
        line->status = EXIT_NO_ANSWER;
    }
}

int cli_run(int argc, char **argv, jvmscope_session *session, FILE *out, FILE *err)
{
    struct invocation *call = calloc(1, sizeof *call);
    if (!call)
        return report_lack_of_memory(err);
    call->session = session;
    call->out.file = out;
    call->err.file = err;
    call->json.out = &call->out;

    struct command_line line = {call, argc, argv, EXIT_NO_ANSWER};
    if (!run_within_memory(run_line, &line)) {
        if (session)
            jvmscope_resume(session);
        line.status = report_lack_of_memory(err);
    }
    if (session)
        jvmscope_withhold_data(session, false);
    out_flush(&call->err);
    page_close(call->page);
    place_cache_clear(&call->places);
    spool_free(&call->spool);
    free(call->options);
    free(call->awaited_locks);
    free(call->storage);
    free(call);
    return line.status;
}
