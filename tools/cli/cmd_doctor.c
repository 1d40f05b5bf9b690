#include "command/command.h"

#include <sys/stat.h>

enum { ID_COLUMN = 6, DETAIL_COLUMN = 27 };

static const struct jvmscope_diagnosis *diagnose(const struct invocation *call,
                                                 jvmscope_error *error)
{
    struct jvmscope_diagnose_options subject = {.size = sizeof subject};
    const char *operand = call->operand_count ? call->operands[0] : NULL;
    struct stat status;
    if (operand && is_all_digits(operand)) {
        if (!parse_pid(operand, &subject.pid, error))
            return NULL;
    } else if (operand && stat(operand, &status) == 0 && S_ISDIR(status.st_mode)) {
        subject.jdk = operand;
    } else {
        subject.core = operand;
    }
    struct opening opening;
    opening_begin(&opening, call);
    const struct jvmscope_diagnosis *diagnosis =
        jvmscope_diagnose(&subject, &opening.options, error);
    opening_end(&opening);
    return diagnosis;
}

/* What precedes the colon in an id such as "lines:lib/libjava.so". */
static size_t kind_length(const struct jvmscope_check *check)
{
    return strcspn(check->id, ":");
}

static bool is_same_kind(const struct jvmscope_check *a, const struct jvmscope_check *b)
{
    return kind_length(a) == kind_length(b) && strncmp(a->id, b->id, kind_length(a)) == 0;
}

static void write_check(struct output *out, const struct jvmscope_check *check)
{
    out_styled(out, check->ok ? STYLE_FAINT : STYLE_PROBLEM, check->ok ? "ok" : "FAIL");
    out_pad(out, ID_COLUMN);
    out_bytes(out, check->id, kind_length(check));
    out_pad(out, DETAIL_COLUMN);
    out_text(out, check->detail);
    out_newline(out);
}

static bool belong_together(const struct jvmscope_check *a, const struct jvmscope_check *b)
{
    return is_same_kind(a, b) && a->ok == b->ok && (a->ok || strcmp(a->remedy, b->remedy) == 0);
}

/* Libraries that lack the same thing are listed together, above their one remedy. */
static void write_group(struct output *out, const struct jvmscope_diagnosis *diagnosis,
                        size_t first, bool *written)
{
    const struct jvmscope_check *check = diagnosis->items[first];
    for (size_t i = first; i < diagnosis->count; i++) {
        if (belong_together(check, diagnosis->items[i])) {
            write_check(out, diagnosis->items[i]);
            written[i] = true;
        }
    }
    if (check->ok)
        return;
    out_pad(out, ID_COLUMN);
    out_styled(out, STYLE_CAUTION, "remedy: ");
    out_text(out, check->remedy);
    out_newline(out);
}

static void write_text(struct output *out, const struct jvmscope_diagnosis *diagnosis,
                       size_t failures)
{
    bool *written = checked(calloc(diagnosis->count + 1, sizeof *written));
    for (size_t i = 0; i < diagnosis->count; i++)
        if (!written[i])
            write_group(out, diagnosis, i, written);
    free(written);
    if (failures)
        out_format(out, "\n%zu of %zu checks failed.\n", failures, diagnosis->count);
    else
        out_format(out, "\nAll %zu checks passed.\n", diagnosis->count);
}

static void write_json(struct invocation *call, const struct jvmscope_diagnosis *diagnosis)
{
    struct json_stream *json = &call->json;
    stream_open_object(json, NULL);
    stream_members(json, json_pack("{si}", "schema", JSON_SCHEMA));
    stream_open_array(json, "checks");
    for (size_t i = 0; i < diagnosis->count; i++) {
        json_t *check = json_object();
        put_text(check, "id", diagnosis->items[i]->id);
        put_bool(check, "ok", diagnosis->items[i]->ok);
        put_text(check, "detail", diagnosis->items[i]->detail);
        put_text(check, "remedy", diagnosis->items[i]->remedy);
        stream_element(json, check);
    }
    stream_close(json);
    stream_open_array(json, "warnings");
    for (size_t i = 0; i < diagnosis->warning_count; i++)
        stream_element(json, json_text(diagnosis->warnings[i]));
    stream_close(json);
    stream_close(json);
    out_newline(&call->out);
}

static int run(struct invocation *call)
{
    jvmscope_error error;
    const struct jvmscope_diagnosis *diagnosis = diagnose(call, &error);
    if (!diagnosis)
        return report_error(call, &error);
    size_t failures = 0;
    for (size_t i = 0; i < diagnosis->count; i++)
        failures += !diagnosis->items[i]->ok;
    if (option_given(call, "json"))
        write_json(call, diagnosis);
    else
        write_text(&call->out, diagnosis, failures);
    out_flush(&call->out);
    for (size_t i = 0; i < diagnosis->warning_count; i++)
        write_warning(call, diagnosis->warnings[i]);
    jvmscope_free_diagnosis(diagnosis);
    return failures ? EXIT_NO_ANSWER : EXIT_WHOLE;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[TARGET | JDK_DIR]",
    .most_operands = 1,
    .summary = "Why attaching, cores, symbols or source fail here, and what fixes it",
    .details =
        "It examines this machine, or a pid, a core or a JDK's directory. It changes nothing\n"
        "and stops no process. The exit code is 1 if a check fails.",
    .run = run,
};
