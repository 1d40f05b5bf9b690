/* Finds what keeps a JVM from being debugged here. Nothing in this directory changes anything. */
#pragma once

#include "base/checks.h"
#include "native/native.h"

/* What is wrong with the subject is a failed check. False means that there is no such subject. */
bool examine_machine(struct checks *checks, struct error *error);
bool examine_process(struct checks *checks, int pid, const struct search_paths *paths,
                     struct warnings *warnings, struct error *error);
bool examine_core(struct checks *checks, const char *path, const struct search_paths *paths,
                  struct warnings *warnings, struct error *error);
bool examine_jdk(struct checks *checks, const char *directory, const struct search_paths *paths,
                 struct warnings *warnings, struct error *error);

/* The rest is private to this directory. */

/* Where the cores of a process go, or with pid 0, of one that was started as we were. */
void check_core_settings(struct checks *checks, int pid);

struct jdk {
    const char *home; /* as the target sees it */
    bool openj9, has_run;
    /* How to get each thing for this maker's JDK. */
    const char *debug_remedy, *source_remedy, *java_source_remedy;
};

/* Sets the remedies. `release` is the text of the JDK's file of that name, or NULL. */
void choose_remedies(struct arena *arena, struct jdk *jdk, const char *release);
/* The symbols, lines and source of each module in a JDK's directory, and its Java source. */
void check_jdk(struct checks *checks, struct target *target, struct native *native, struct jdk jdk);
/* The JDK's directory, from the path of one of its libraries. */
const char *jdk_home_of(struct arena *arena, const char *library);
/* The files of a JDK's VMs and of its launcher, as absolute paths. */
string_list jdk_libraries(struct arena *arena, const char *home);
