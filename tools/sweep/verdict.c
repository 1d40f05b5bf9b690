#include "sweep/verdict.h"

#include "run/jvm.h"

#include <inttypes.h>
#include <sys/wait.h>

#define NO_MEMORY "There is insufficient memory for the Java Runtime Environment"
#define START_UP_ERROR "Error occurred during initialization of"

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {[OUTCOME_OK] = "ok",
                                                     [OUTCOME_REJECTED] = "rejected",
                                                     [OUTCOME_RESOURCES] = "resources",
                                                     [OUTCOME_CRASH] = "crash",
                                                     [OUTCOME_SANITIZER] = "sanitizer",
                                                     [OUTCOME_TIMEOUT] = "timeout",
                                                     [OUTCOME_FAILED] = "failed",
                                                     [OUTCOME_ACCEPTED] = "accepted"};
    return names[outcome];
}

char *status_text(int status)
{
    return WIFSIGNALED(status)
               ? formatted("signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : formatted("exit status %d", WEXITSTATUS(status));
}

char *telling_line(const char *output, const char *usual)
{
    enum { MAX_LINES = 1000, MAX_LENGTH = 300 };
    OWNED_TEXT copy = formatted("%s", output);
    char *rest = copy, *line;
    for (int i = 0; i < MAX_LINES && (line = strsep(&rest, "\n")); i++)
        if (!starts_with(line, "Picked up ") && !starts_with(line, START_UP_ERROR) &&
            !strstr(line, " was deprecated in ") && !strstr(usual, line))
            return formatted("%.*s", MAX_LENGTH, line);
    return NULL;
}

bool has_refusal(const char *output, const char *usual)
{
    static const char *const refusals[] = {START_UP_ERROR, "Improperly specified VM option",
                                           "is outside the allowed range",
                                           "Could not create the Java Virtual Machine"};
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (strstr(output, refusals[i]) && !strstr(usual, refusals[i]))
            return true;
    return false;
}

static json_t *new_incidents(const struct trial *trial, const struct baseline *baseline)
{
    json_t *incidents = json_array(), *incident;
    size_t index;
    json_array_foreach (trial->incidents, index, incident) {
        bool is_crash = json_object_get(incident, "crash");
        if (json_object_get(baseline->incidents, text_in(incident, "fingerprint")) ||
            (is_crash && strstr(trial->output, NO_MEMORY)))
            continue;
        json_array_append(incidents, incident);
    }
    return incidents;
}

static struct verdict verdict_of(enum outcome outcome, char *detail)
{
    return (struct verdict){.outcome = outcome, .detail = detail};
}

static struct verdict judge_ending(const struct trial *trial, const struct flag_value *value,
                                   const struct baseline *baseline,
                                   const struct trial_limits *limits)
{
    if (trial->ending == TRIAL_OUT_OF_TIME)
        return verdict_of(OUTCOME_TIMEOUT, formatted("still running after %u s", limits->seconds));
    if (trial->ending == TRIAL_OUT_OF_MEMORY)
        return verdict_of(OUTCOME_RESOURCES,
                          formatted("used more than %" PRIu64 " MB", limits->megabytes));
    if (trial->ending == TRIAL_OUT_OF_THREADS)
        return verdict_of(OUTCOME_RESOURCES,
                          formatted("started more than %" PRIu64 " threads", limits->threads));
    if (strstr(trial->output, NO_MEMORY))
        return verdict_of(OUTCOME_RESOURCES, formatted("the JVM could not get its memory"));
    OWNED_TEXT status = status_text(trial->status);
    if (WIFSIGNALED(trial->status) && trial->status != baseline->status)
        return verdict_of(OUTCOME_CRASH, formatted("died of %s, which no JVM handled", status));
    if (has_refusal(trial->output, baseline->output))
        return verdict_of(OUTCOME_REJECTED, telling_line(trial->output, baseline->output));
    if (trial->status != baseline->status) {
        OWNED_TEXT line = telling_line(trial->output, baseline->output);
        return verdict_of(OUTCOME_FAILED,
                          formatted("%s%s%s", status, line ? ": " : "", line ?: ""));
    }
    if (!value->within_range)
        return verdict_of(OUTCOME_ACCEPTED, formatted("ran with a value outside its range"));
    return verdict_of(OUTCOME_OK, NULL);
}

/* These findings have no stack, or an arbitrary one, so the outcome and flag identify them. */
static json_t *incident_of_ending(const struct trial *trial, const struct flag_value *value,
                                  const struct verdict *verdict)
{
    json_t *incident = trial->stuck ? json_incref(trial->stuck) : json_object();
    OWNED_TEXT identity = formatted("%s %s", outcome_name(verdict->outcome), value->flag);
    OWNED_TEXT fingerprint = fingerprint_of(identity);
    put_text(incident, "outcome", outcome_name(verdict->outcome));
    put_text(incident, "headline", verdict->detail);
    put_text(incident, "fingerprint", fingerprint);
    return incident;
}

struct verdict judge(const struct trial *trial, const struct flag_value *value,
                     const struct baseline *baseline, const struct trial_limits *limits)
{
    json_t *incidents = new_incidents(trial, baseline);
    const json_t *first = json_array_get(incidents, 0);
    struct verdict verdict =
        first ? verdict_of(json_object_get(first, "crash") ? OUTCOME_CRASH : OUTCOME_SANITIZER,
                           formatted("%s", text_in(first, "headline")))
              : judge_ending(trial, value, baseline, limits);
    /* Ranges are checked before anything is allocated, so the JVM must have accepted this value. */
    if (verdict.outcome == OUTCOME_RESOURCES && !value->within_range) {
        OWNED_TEXT how = verdict.detail;
        verdict =
            verdict_of(OUTCOME_ACCEPTED, formatted("with a value outside its range, %s", how));
    }
    if (!first && verdict.outcome >= OUTCOME_CRASH)
        json_array_append_new(incidents, incident_of_ending(trial, value, &verdict));
    verdict.known = true;
    verdict.incidents = incidents;
    return verdict;
}
