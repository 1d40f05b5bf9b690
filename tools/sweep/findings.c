/* Groups what a sweep found, and writes it out. */
#include "sweep/sweep.h"

enum { LABEL_COLUMN = 13 };

static char *command_for(const struct sweep *sweep, const struct flag_value *value)
{
    const struct invocation *call = sweep->pool.call;
    char *options[MAX_ADDED_OPTIONS + 1] = {0};
    if (value)
        options_for_value(value, options);
    struct variant variant = variant_of(call->operands, options);
    char *text = variant_text(&variant, option_text(call, "preload"));
    variant_free(&variant);
    for (char **option = options; *option; option++)
        free(*option);
    return text;
}

/* `value` is NULL for the baseline. */
static json_t *new_finding(const struct sweep *sweep, const json_t *incident,
                           const struct flag_value *value)
{
    OWNED_TEXT command = command_for(sweep, value);
    json_t *finding = json_object();
    put_text(finding, "fingerprint", text_in(incident, "fingerprint"));
    put_text(finding, "outcome", text_in(incident, "outcome"));
    put_text(finding, "headline", text_in(incident, "headline"));
    put(finding, "values", value ? json_array() : NULL);
    put_text(finding, "command", command);
    put_text(finding, "text", text_in(incident, "text"));
    put(finding, "thread", json_incref(json_object_get(incident, "thread")));
    return finding;
}

static json_t *value_record(const struct flag_value *value)
{
    json_t *object = json_object();
    put_text(object, "flag", value->flag);
    put_text(object, "value", value->value);
    put_bool(object, "within_range", value->within_range);
    return object;
}

static void add_to_finding(const struct sweep *sweep, json_t *findings, const json_t *incident,
                           const struct flag_value *value)
{
    const char *fingerprint = text_in(incident, "fingerprint");
    if (!json_object_get(findings, fingerprint))
        put(findings, fingerprint, new_finding(sweep, incident, value));
    json_t *values = json_object_get(json_object_get(findings, fingerprint), "values");
    json_t *record = value_record(value);
    /* A run can report one thing twice, in two JVMs. */
    if (!json_equal(json_array_get(values, json_array_size(values) - 1), record))
        json_array_append(values, record);
    json_decref(record);
}

json_t *sweep_findings(const struct sweep *sweep)
{
    json_t *findings = json_object(), *incident;
    for (size_t i = 0, at; i < sweep->values.count; i++)
        json_array_foreach (sweep->verdicts[i].incidents, at, incident)
            add_to_finding(sweep, findings, incident, &sweep->values.items[i]);
    return findings;
}

static void write_label(struct output *out, const char *label)
{
    out_styled(out, STYLE_FAINT, label);
    out_pad(out, LABEL_COLUMN);
}

static void write_lines(struct output *out, const char *text)
{
    OWNED_TEXT copy = formatted("%s", text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && (*line || rest);) {
        out_text(out, line);
        out_newline(out);
    }
}

static void write_finding(struct output *out, const json_t *finding)
{
    out_newline(out);
    out_styled(out, STYLE_PROBLEM, text_in(finding, "outcome"));
    out_pad(out, LABEL_COLUMN);
    out_text(out, text_in(finding, "headline"));
    out_newline(out);
    size_t index;
    const json_t *value;
    json_array_foreach (json_object_get(finding, "values"), index, value) {
        write_label(out, index ? "" : "with");
        out_format(out, "%s=%s%s\n", text_in(value, "flag"), text_in(value, "value"),
                   json_is_true(json_object_get(value, "within_range")) ? ""
                                                                        : " (outside its range)");
    }
    write_label(out, "fingerprint");
    out_format(out, "%s\n", text_in(finding, "fingerprint"));
    write_label(out, "reproduce");
    out_text(out, text_in(finding, "command"));
    out_newline(out);
    write_lines(out, text_in(finding, "text") ?: "");
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_totals(struct output *out, const struct sweep *sweep, size_t findings)
{
    size_t counts[OUTCOME_COUNT] = {0}, tried = 0;
    for (size_t i = 0; i < sweep->values.count; i++) {
        counts[sweep->verdicts[i].outcome] += sweep->verdicts[i].known;
        tried += sweep->verdicts[i].known;
    }
    out_style(out, STYLE_HEADING);
    out_format(out, "%zu finding%s", findings, plural(findings));
    out_style(out, STYLE_NONE);
    out_format(out, " from %zu value%s of %zu flag%s", tried, plural(tried), sweep->values.flags,
               plural(sweep->values.flags));
    for (int outcome = 0, shown = 0; outcome < OUTCOME_COUNT; outcome++)
        if (counts[outcome])
            out_format(out, "%s %zu %s", shown++ ? "," : ":", counts[outcome],
                       outcome_name(outcome));
    out_newline(out);
}

void write_sweep_text(const struct sweep *sweep, json_t *findings)
{
    struct output *out = &sweep->pool.call->out;
    const char *fingerprint;
    json_t *finding, *incident;
    write_totals(out, sweep, json_object_size(findings));
    json_object_foreach (findings, fingerprint, finding)
        write_finding(out, finding);
    if (!json_object_size(sweep->baseline.incidents))
        return;
    out_newline(out);
    out_styled(out, STYLE_HEADING, "Also with no flag changed, and so not counted above");
    out_newline(out);
    json_object_foreach (sweep->baseline.incidents, fingerprint, incident) {
        finding = new_finding(sweep, incident, NULL);
        write_finding(out, finding);
        json_decref(finding);
    }
}

static json_t *result_record(const struct flag_value *value, const struct verdict *verdict)
{
    json_t *result = value_record(value);
    put_text(result, "outcome", outcome_name(verdict->outcome));
    put_text(result, "detail", verdict->detail);
    put_text(result, "fingerprint", text_in(json_array_get(verdict->incidents, 0), "fingerprint"));
    return result;
}

void write_sweep_json(const struct sweep *sweep, json_t *findings)
{
    struct json_stream *json = &sweep->pool.call->json;
    const char *fingerprint;
    json_t *item;
    stream_open_object(json, NULL);
    stream_members(json, json_pack("{si}", "schema", JSON_SCHEMA));
    stream_open_array(json, "results");
    for (size_t i = 0; i < sweep->values.count; i++)
        if (sweep->verdicts[i].known)
            stream_element(json, result_record(&sweep->values.items[i], &sweep->verdicts[i]));
    stream_close(json);
    stream_open_array(json, "findings");
    json_object_foreach (findings, fingerprint, item)
        stream_element(json, json_incref(item));
    stream_close(json);
    stream_open_array(json, "baseline");
    json_object_foreach (sweep->baseline.incidents, fingerprint, item)
        stream_element(json, new_finding(sweep, item, NULL));
    stream_close(json);
    stream_members(json, json_pack("{sO}", "warnings", sweep->warnings));
    stream_close(json);
    out_newline(json->out);
}
