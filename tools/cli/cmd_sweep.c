#include "sweep/sweep.h"

#include <limits.h>

static int report(struct invocation *call, const struct sweep *sweep)
{
    json_t *findings = sweep_findings(sweep), *warning;
    (option_given(call, "json") ? write_sweep_json : write_sweep_text)(sweep, findings);
    int status = json_object_size(findings) ? EXIT_NO_ANSWER : EXIT_WHOLE;
    json_decref(findings);
    out_flush(&call->out);
    size_t index;
    json_array_foreach (sweep->warnings, index, warning)
        write_warning(call, json_string_value(warning));
    return status;
}

static int run(struct invocation *call)
{
    struct sweep sweep;
    int status = sweep_run(&sweep, call) ? report(call, &sweep) : EXIT_NO_ANSWER;
    if (sweep.error.code != JVMSCOPE_ERROR_NONE)
        status = report_error(call, &sweep.error);
    out_flush(&call->err);
    sweep_end(&sweep);
    return status;
}

static const char *check(const struct invocation *call)
{
    bool positive = option_number(call, "jobs", 1) && option_number(call, "timeout", 1) &&
                    option_number(call, "memory", 1);
    return positive ? NULL : "--jobs, --timeout and --memory take a number from 1 up";
}

const struct command sweep_command = {
    .name = "sweep",
    .operands = "-- COMMAND...",
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .summary = "Which flag values within their declared range break this JVM",
    .details = "Runs COMMAND, such as `java -version`, at both ends of the range of each of\n"
               "HotSpot's flags, and just outside them. It exits with 1 if it finds a problem.",
    .options =
        (const struct option_spec[]){
            {"match", "GLOB", "only the flags whose names match (repeatable)", 0},
            {"jobs", "N", "run N commands at once; by default, one for each CPU", 'j'},
            {"timeout", "N", "end a run after N seconds", 0},
            {"memory", "N", "end a run that uses over N megabytes", 0},
            {"locals", NULL, "show each Java frame's parameters and local variables", 0},
            {"preload", "FILE", "load this sanitizer runtime first, in COMMAND only", 0},
            {0},
        },
    .check = check,
    .run = run,
};
