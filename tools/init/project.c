#include "init/project.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

bool project_has(const struct project *project, const char *path)
{
    OWNED_TEXT whole = formatted("%s/%s", path[0] == '/' ? "" : project->directory, path);
    return access(whole, F_OK) == 0;
}

static char *glob_literal(const char *text)
{
    char *literal = checked(calloc(strlen(text) + 1, 2));
    for (char *next = literal; *text; *next++ = *text++)
        if (strchr("\\*?[]{},", *text))
            *next++ = '\\';
    return literal;
}

char *project_newest(const struct project *project, const char *pattern)
{
    OWNED_TEXT directory = glob_literal(project->directory);
    OWNED_TEXT whole = formatted("%s/%s", directory, pattern);
    glob_t matches = {0};
    glob(whole, GLOB_BRACE, NULL, &matches);
    const char *newest = NULL;
    time_t changed = 0;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        struct stat status;
        if (stat(matches.gl_pathv[i], &status) == 0 && (!newest || status.st_mtime > changed)) {
            newest = matches.gl_pathv[i];
            changed = status.st_mtime;
        }
    }
    char *path = newest ? formatted("%s", newest + strlen(project->directory) + 1) : NULL;
    globfree(&matches);
    return path;
}

bool is_program(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool stays_text(const char *path)
{
    OWNED_TEXT escaped = escaped_if_needed(path, JVMSCOPE_ESCAPE_CONTROLS);
    return !escaped && !strstr(path, "${");
}

bool project_takes(const struct project *project, const char *path)
{
    if (stays_text(path))
        return true;
    OWNED_TEXT note = formatted("%s is left out, as the editor would misread it; rename it", path);
    add_unique(project->notes, note);
    return false;
}

void add_unique(json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_array_get(list, i)), text) == 0)
            return;
    json_array_append_new(list, json_text(text));
}
