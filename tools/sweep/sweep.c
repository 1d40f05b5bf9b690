#include "sweep/sweep.h"

#include "sweep/memory.h"

#include <sched.h>
#include <stdarg.h>
#include <unistd.h>

enum {
    BASELINE_RUNS = 3, /* a report may depend on timing */
    BASELINE_SECONDS = 600,
    /* A run may take this many times what the baseline took, and never less than the floor. */
    TIME_FACTOR = 10,
    SIZE_FACTOR = 4,
    FLOOR_SECONDS = 20,
    FLOOR_MEGABYTES = 1024,
    FLOOR_THREADS = 2048,
    MAX_JOBS = 1024,
};

static bool __attribute__((format(printf, 2, 3)))
give_up(struct sweep *sweep, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sweep->error.code = JVMSCOPE_ERROR_UNSUPPORTED;
    vsnprintf(sweep->error.message, sizeof sweep->error.message, format, arguments);
    va_end(arguments);
    return false;
}

/* One job for each CPU, or fewer if that many at their memory limit would not fit. */
static unsigned job_count(const struct pool *pool)
{
    cpu_set_t cpus;
    uint64_t count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    uint64_t fitting = max_u64(usable_megabytes() / pool->limits.megabytes, 1);
    count = option_number(pool->call, "jobs", fitting < count ? fitting : count);
    return count < MAX_JOBS ? count : MAX_JOBS;
}

static bool ran_to_its_end(struct sweep *sweep, const struct trial *trial)
{
    if (trial->ending == TRIAL_NOT_RUN)
        return give_up(sweep, "%s", trial->output);
    if (trial->ending == TRIAL_OUT_OF_TIME)
        return give_up(sweep,
                       "with no flag changed, the command is still running after %u s; give one "
                       "that ends by itself, or raise --timeout",
                       sweep->pool.limits.seconds);
    return trial->ending == TRIAL_ENDED ||
           give_up(sweep, "with no flag changed, the command uses too much memory; raise --memory");
}

static void ask_for_ranges(__attribute__((unused)) void *context,
                           __attribute__((unused)) size_t index, char **options)
{
    options[0] = formatted(UNLOCK_DIAGNOSTIC);
    options[1] = formatted(UNLOCK_EXPERIMENTAL);
    options[2] = formatted("-XX:+PrintFlagsRanges");
}

static bool take_ranges(void *context, __attribute__((unused)) size_t index,
                        const struct trial *trial)
{
    struct sweep *sweep = context;
    if (!ran_to_its_end(sweep, trial))
        return false;
    const char **globs = option_values(sweep->pool.call, "match");
    sweep->values = values_to_try(trial->output, globs);
    free(globs);
    OWNED_TEXT said = telling_line(trial->output, "");
    if (!sweep->values.declared)
        return give_up(
            sweep,
            "this JVM declares no ranges for its flags, as JDK 8 and OpenJ9 do not; give "
            "a command that starts HotSpot 9 or later and lets its output through (with "
            "-XX:+PrintFlagsRanges it said: %s)",
            said ?: "nothing");
    return sweep->values.count ||
           give_up(sweep,
                   "no flag with a range matches; `java -XX:+PrintFlagsRanges -version` lists "
                   "them, and a glob has to match a whole name, as 'Tier*' does");
}

static void warn_of_status(struct sweep *sweep, const struct trial *trial)
{
    OWNED_TEXT status = status_text(trial->status);
    OWNED_TEXT text = formatted("with no flag changed, the command ends with %s, so that is what "
                                "counts as having run",
                                status);
    json_array_append_new(sweep->warnings, json_text(text));
}

static bool take_baseline(void *context, __attribute__((unused)) size_t index,
                          const struct trial *trial)
{
    struct sweep *sweep = context;
    struct baseline *baseline = &sweep->baseline;
    if (!ran_to_its_end(sweep, trial))
        return false;
    if (has_refusal(trial->output, "") && trial->status) {
        OWNED_TEXT said = telling_line(trial->output, "");
        return give_up(sweep, "with no flag changed, the JVM does not start (%s); fix the command",
                       said ?: "it gave no reason");
    }
    if (!baseline->output) {
        baseline->output = formatted("%s", trial->output);
        baseline->status = trial->status;
        if (trial->status)
            warn_of_status(sweep, trial);
    } else if (trial->status != baseline->status) {
        return give_up(sweep, "with no flag changed, the command's exit status varies from run to "
                              "run; give one that ends the same way each time");
    }
    size_t at;
    json_t *incident;
    json_array_foreach (trial->incidents, at, incident)
        json_object_set(baseline->incidents, text_in(incident, "fingerprint"), incident);
    struct trial_limits *used = &sweep->baseline_used;
    *used = (struct trial_limits){max_u64(used->seconds, trial->used.seconds),
                                  max_u64(used->megabytes, trial->used.megabytes),
                                  max_u64(used->threads, trial->used.threads)};
    return true;
}

void options_for_value(const struct flag_value *value, char **options)
{
    if (value->unlock)
        *options++ = formatted("%s", value->unlock);
    *options = formatted("-XX:%s=%s", value->flag, value->value);
}

static void set_value(void *context, size_t index, char **options)
{
    const struct sweep *sweep = context;
    options_for_value(&sweep->values.items[index], options);
}

static bool take_value(void *context, size_t index, const struct trial *trial)
{
    struct sweep *sweep = context;
    if (trial->ending == TRIAL_NOT_RUN)
        return give_up(sweep, "%s", trial->output);
    sweep->verdicts[index] =
        judge(trial, &sweep->values.items[index], &sweep->baseline, &sweep->pool.limits);
    return true;
}

static void set_limits(struct pool *pool, struct trial_limits usual)
{
    pool->limits =
        (struct trial_limits){option_number(pool->call, "timeout", usual.seconds),
                              option_number(pool->call, "memory", usual.megabytes), usual.threads};
    pool->jobs = job_count(pool);
}

bool sweep_run(struct sweep *sweep, struct invocation *call)
{
    *sweep = (struct sweep){
        .pool = {.call = call}, .baseline.incidents = json_object(), .warnings = json_array()};
    struct pool *pool = &sweep->pool;
    pool_begin(pool);
    set_limits(pool, (struct trial_limits){BASELINE_SECONDS, usable_megabytes() / 2, UINT64_MAX});
    if (!pool_run(pool, &(struct batch){"Reading ranges", 1, sweep, ask_for_ranges, take_ranges}) ||
        !pool_run(pool, &(struct batch){"Baseline", BASELINE_RUNS, sweep, NULL, take_baseline}))
        return false;

    const struct trial_limits *used = &sweep->baseline_used;
    set_limits(pool, (struct trial_limits){max_u64(TIME_FACTOR * used->seconds, FLOOR_SECONDS),
                                           max_u64(SIZE_FACTOR * used->megabytes, FLOOR_MEGABYTES),
                                           max_u64(SIZE_FACTOR * used->threads, FLOOR_THREADS)});
    sweep->verdicts = checked(calloc(sweep->values.count, sizeof *sweep->verdicts));
    OWNED_TEXT label = formatted("Trying %zu values", sweep->values.count);
    if (!pool_run(pool, &(struct batch){label, sweep->values.count, sweep, set_value, take_value}))
        json_array_append_new(sweep->warnings,
                              json_text("the sweep was cut short, so some values were not tried"));
    return true;
}

void sweep_end(struct sweep *sweep)
{
    for (size_t i = 0; sweep->verdicts && i < sweep->values.count; i++) {
        free(sweep->verdicts[i].detail);
        json_decref(sweep->verdicts[i].incidents);
    }
    free(sweep->verdicts);
    flag_values_free(&sweep->values);
    free(sweep->baseline.output);
    json_decref(sweep->baseline.incidents);
    json_decref(sweep->warnings);
    pool_end(&sweep->pool);
}
