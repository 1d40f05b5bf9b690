/* What `init` finds in a source tree. Paths are relative to the tree unless they are absolute. */
#pragma once

#include "command/command.h"

enum project_kind { PROJECT_UNKNOWN, PROJECT_OPENJ9, PROJECT_OPENJDK, PROJECT_JNI };

struct project {
    enum project_kind kind;
    char *directory;        /* absolute */
    char *java;             /* NULL when there is none yet */
    char *compile_commands; /* or NULL */
    /* Lists of strings. The first two are for IntelliSense without compile commands. */
    json_t *includes, *defines;
    json_t *arguments; /* of java */
    json_t *notes;     /* what could not be found, and what to do about it */
};

/* Each of these fills in a project that it recognises. `java` may be set already. */
bool inspect_jvm_tree(struct project *project);
bool inspect_jni_project(struct project *project);

bool project_has(const struct project *project, const char *path);
/* The most recently changed match of a glob, as a string to free(); or NULL. */
char *project_newest(const struct project *project, const char *pattern);
/* False for NULL. */
bool is_program(const char *path);
/* VS Code would expand "${...}", gdb would end its command at a line break, and JSON is UTF-8. */
bool stays_text(const char *path);
/* As stays_text, for a path that the tree can do without: a note says that it was left out. */
bool project_takes(const struct project *project, const char *path);
/* Adds a string to a list that does not have it yet. */
void add_unique(json_t *list, const char *text);

/* Each file's contents by its path. `build` may be NULL. */
json_t *editor_files(const struct project *project, const char *build, const char *plugin);
