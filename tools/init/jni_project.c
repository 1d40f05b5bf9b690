/* A project with C or C++ that includes jni.h, and the Java program that loads it. */
#include "init/project.h"

#include <fts.h>
#include <libgen.h>
#include <regex.h>

enum { MAX_FILES = 100000, MAX_SOURCE_SIZE = 1 << 20 };

struct survey {
    struct project *project;
    regex_t include, main, package;
    bool uses_jni;
    json_t *programs;  /* {source, class} for each main method; those that load a library first */
    json_t *classes;   /* paths of class files */
    json_t *libraries; /* directories */
};

static bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static char *read_source(const char *path)
{
    char *text = checked(calloc(MAX_SOURCE_SIZE + 1, 1));
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, MAX_SOURCE_SIZE, file)] = '\0';
        fclose(file);
    }
    return text;
}

static const char *after_comments(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n\xef\xbb\xbf"); /* and a byte order mark */
        if (strncmp(text, "//", 2) == 0)
            text += strcspn(text, "\r\n");
        else if (strncmp(text, "/*", 2) == 0 && strstr(text + 2, "*/"))
            text = strstr(text + 2, "*/") + 2;
        else
            return text;
    }
}

static void survey_java(struct survey *survey, const FTSENT *entry, const char *path)
{
    OWNED_TEXT text = read_source(entry->fts_path);
    if (regexec(&survey->main, text, 0, NULL, 0) != 0)
        return;
    const char *start = after_comments(text);
    regmatch_t match[2] = {0};
    bool packaged = regexec(&survey->package, start, 2, match, 0) == 0;
    int length = packaged ? match[1].rm_eo - match[1].rm_so : 0;
    OWNED_TEXT name =
        formatted("%.*s%s%.*s", length, length ? start + match[1].rm_so : "", length ? "." : "",
                  (int)(entry->fts_namelen - strlen(".java")), entry->fts_name);
    if (!project_takes(survey->project, name))
        return;
    json_array_insert_new(survey->programs,
                          strstr(text, "System.load") ? 0 : json_array_size(survey->programs),
                          json_pack("{soso}", "source", json_text(path), "class", json_text(name)));
}

static void survey_file(struct survey *survey, const FTSENT *entry)
{
    const char *path = entry->fts_path + strlen(survey->project->directory) + 1;
    const char *suffix = strrchr(entry->fts_name, '.') ?: "";
    OWNED_TEXT copy = formatted("%s", path);
    OWNED_TEXT word = formatted("%s ", suffix);
    if (strcmp(suffix, ".java") == 0) {
        survey_java(survey, entry, path);
    } else if (strcmp(suffix, ".class") == 0) {
        json_array_append_new(survey->classes, json_text(path));
    } else if (strcmp(suffix, ".so") == 0) {
        add_unique(survey->libraries, dirname(copy));
    } else if (*suffix && strstr(".c .cc .cpp .cxx .h .hh .hpp ", word)) {
        if (suffix[1] == 'h')
            add_unique(survey->project->includes, dirname(copy));
        OWNED_TEXT text = survey->uses_jni ? NULL : read_source(entry->fts_path);
        survey->uses_jni = !text || regexec(&survey->include, text, 0, NULL, 0) == 0;
    }
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void walk(struct survey *survey)
{
    FTS *tree = checked(fts_open((char *[]){survey->project->directory, NULL},
                                 FTS_PHYSICAL | FTS_NOCHDIR, by_name));
    FTSENT *entry;
    for (size_t seen = 0; (entry = fts_read(tree)) && seen < MAX_FILES; seen++) {
        if (!entry->fts_level || (entry->fts_info != FTS_D && entry->fts_info != FTS_F))
            continue;
        if (entry->fts_name[0] == '.' || !project_takes(survey->project, entry->fts_name))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            survey_file(survey, entry);
    }
    if (entry)
        add_unique(survey->project->notes, "the tree is too large to search whole; give java's "
                                           "arguments after --");
    fts_close(tree);
}

/* The directory that holds the class, as a string to free(); or NULL. */
static char *class_path(const struct survey *survey, const char *class)
{
    OWNED_TEXT file = formatted("/%s.class", class);
    for (char *dot; (dot = strchr(file, '.')) != strrchr(file, '.');)
        *dot = '/';
    for (size_t i = 0; i < json_array_size(survey->classes); i++) {
        const char *path = json_string_value(json_array_get(survey->classes, i));
        if (strcmp(path, file + 1) == 0)
            return formatted(".");
        if (has_suffix(path, file))
            return formatted("%.*s", (int)(strlen(path) - strlen(file)), path);
    }
    return NULL;
}

static void add_argument(struct project *project, const char *text)
{
    json_array_append_new(project->arguments, json_text(text));
}

static void choose_arguments(const struct survey *survey)
{
    struct project *project = survey->project;
    const json_t *program = json_array_get(survey->programs, 0);
    if (!program) {
        add_unique(project->notes, "no class has a main method; give java's arguments after --");
        return;
    }
    OWNED_TEXT option = formatted("-Djava.library.path=%s",
                                  json_string_value(json_array_get(survey->libraries, 0)) ?: ".");
    for (size_t i = 1; i < json_array_size(survey->libraries); i++) {
        OWNED_TEXT shorter = option;
        option =
            formatted("%s:%s", shorter, json_string_value(json_array_get(survey->libraries, i)));
    }
    add_argument(project, option);
    const char *class = json_string_value(json_object_get(program, "class"));
    OWNED_TEXT classes = class_path(survey, class);
    if (classes) {
        add_argument(project, "-cp");
        add_argument(project, classes);
    }
    add_argument(project, classes ? class : json_string_value(json_object_get(program, "source")));
    if (!classes || !json_array_size(survey->libraries))
        add_unique(project->notes, "the project is not built, so java's arguments are a guess; "
                                   "build it, then run init --force");
}

static char *installed_java(void)
{
    const char *home = getenv("JAVA_HOME");
    OWNED_TEXT search = formatted("%s%s%s", home && *home ? home : "", home && *home ? "/bin:" : "",
                                  getenv("PATH") ?: "");
    char *java = NULL, *rest = search;
    for (const char *directory; !java && (directory = strsep(&rest, ":"));) {
        OWNED_TEXT path = formatted("%s/java", directory);
        java = is_program(path) ? realpath(path, NULL) : NULL;
    }
    return java;
}

static void add_jdk_includes(struct project *project)
{
    OWNED_TEXT copy = formatted("%s", project->java);
    OWNED_TEXT home = formatted("%s", dirname(dirname(copy)));
    if (has_suffix(home, "/jre"))
        *strrchr(home, '/') = '\0';
    for (const char *const *name = (const char *[]){"include", "include/linux", NULL}; *name;
         name++) {
        OWNED_TEXT path = formatted("%s/%s", home, *name);
        if (project_has(project, path))
            add_unique(project->includes, path);
    }
}

bool inspect_jni_project(struct project *project)
{
    json_auto_t *programs = json_array(), *classes = json_array(), *libraries = json_array();
    struct survey survey = {
        .project = project, .programs = programs, .classes = classes, .libraries = libraries};
    regcomp(&survey.include, "#[ \t]*include[ \t]*[<\"]jni\\.h", REG_EXTENDED | REG_NOSUB);
    regcomp(&survey.main, "void[[:space:]]+main[[:space:]]*\\(", REG_EXTENDED | REG_NOSUB);
    regcomp(&survey.package, "^package[[:space:]]+([^;[:space:]]+)", REG_EXTENDED);
    walk(&survey);
    regfree(&survey.include);
    regfree(&survey.main);
    regfree(&survey.package);
    if (!survey.uses_jni)
        return false;

    project->kind = PROJECT_JNI;
    if (!project->java)
        project->java = installed_java();
    if (project->java)
        add_jdk_includes(project);
    project->compile_commands = project_newest(project, "{,*/,*/*/}compile_commands.json");
    if (!json_array_size(project->arguments))
        choose_arguments(&survey);
    return true;
}
