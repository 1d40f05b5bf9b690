/* Tries each flag's range on a command. */
#pragma once

#include "sweep/pool.h"
#include "sweep/verdict.h"

struct sweep {
    struct pool pool;
    struct flag_values values;
    struct baseline baseline;
    struct trial_limits baseline_used; /* the most that any baseline run used */
    struct verdict *verdicts;          /* one for each value */
    json_t *warnings;
    jvmscope_error error; /* why it was cut short, unless by a signal */
};

/* False if no value could be tried. */
bool sweep_run(struct sweep *sweep, struct invocation *call);
/* Dies of the signal that interrupted it, if one did. */
void sweep_end(struct sweep *sweep);

/* Sets the options for a value, as in struct batch. */
void options_for_value(const struct flag_value *value, char **options);

/* The findings by fingerprint, in the order of their first values, as the JSON has them. */
json_t *sweep_findings(const struct sweep *sweep);
void write_sweep_text(const struct sweep *sweep, json_t *findings);
void write_sweep_json(const struct sweep *sweep, json_t *findings);
