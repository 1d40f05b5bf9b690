/* A forked copy of the test, to be read as a live target. Its addresses are the test's own. */
#pragma once

#include "target/target.h"

#include <stdatomic.h>

enum { CHILD_WORDS = 8 };

struct child {
    int pid;
    atomic_ulong *words; /* shared with the child, and zero at first */
    struct search_paths paths;
    struct warnings warnings;
    struct error error;
    struct target *target;
};

/* For cmocka: the state is a child that has not been started. */
int child_setup(void **state);
int child_teardown(void **state);

#define CHILD_TEST(test) cmocka_unit_test_setup_teardown(test, child_setup, child_teardown)

/* Runs the body in a new process, waits until that sets word 0, and opens it. */
void child_start(struct child *child, void (*body)(struct child *child));
/* These fail the test if it takes absurdly long. */
void await_at_least(const atomic_ulong *word, unsigned long value);
void await_state(int tid, char state);
