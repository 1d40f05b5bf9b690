/* What a trial's end means. */
#pragma once

#include "sweep/ranges.h"
#include "sweep/trial.h"

enum outcome {
    OUTCOME_OK,
    OUTCOME_REJECTED,
    OUTCOME_RESOURCES, /* the value asks for more memory or threads than there are to be had */
    /* The rest are findings. */
    OUTCOME_CRASH,
    OUTCOME_SANITIZER,
    OUTCOME_TIMEOUT,
    OUTCOME_FAILED,   /* the JVM started, and the command ended with another status */
    OUTCOME_ACCEPTED, /* a value outside the range */
    OUTCOME_COUNT,
};

/* How the command behaves with no flag changed. */
struct baseline {
    int status;
    char *output;
    json_t *incidents; /* by fingerprint */
};

struct verdict {
    bool known; /* false until the value has been tried */
    enum outcome outcome;
    char *detail; /* one line, or NULL */
    /* What is new in this run, as in struct trial; empty unless the outcome is a finding. */
    json_t *incidents;
};

struct verdict judge(const struct trial *trial, const struct flag_value *value,
                     const struct baseline *baseline, const struct trial_limits *limits);
const char *outcome_name(enum outcome outcome);
/* "exit status 3" or the like, to free(). */
char *status_text(int status);
/* The first line that is neither JVM boilerplate nor in `usual`, to free(); or NULL. */
char *telling_line(const char *output, const char *usual);
/* Whether the JVM said that it would not start. */
bool has_refusal(const char *output, const char *usual);

static inline const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
