#include "command/gdb_plugin.h"
#include "init/project.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ACTION_COLUMN = 13 };

static const char *const kind_names[] = {
    [PROJECT_OPENJ9] = "openj9", [PROJECT_OPENJDK] = "openjdk", [PROJECT_JNI] = "jni"};

/* Takes over the message. */
static int give_up(struct invocation *call, char *message)
{
    jvmscope_error error = {.code = JVMSCOPE_ERROR_SYSTEM};
    snprintf(error.message, sizeof error.message, "%s", message);
    free(message);
    return report_error(call, &error);
}

static bool holds(const char *path, const char *text, const struct stat *status)
{
    size_t size = strlen(text);
    FILE *file =
        S_ISREG(status->st_mode) && (size_t)status->st_size == size ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    OWNED_TEXT found = checked(malloc(size));
    bool same = fread(found, 1, size, file) == size && memcmp(found, text, size) == 0;
    fclose(file);
    return same;
}

static bool create(const char *path, const char *text)
{
    OWNED_TEXT copy = formatted("%s", path);
    FILE *file =
        mkdir(dirname(copy), ACCESSPERMS) == 0 || errno == EEXIST ? fopen(path, "wxe") : NULL;
    if (!file)
        return false;
    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written)
        return true;
    unlink(path);
    return false;
}

/* The old file stays whole if this fails, and a link is replaced rather than followed. */
static bool replace(const char *path, const char *text)
{
    OWNED_TEXT fresh = formatted("%s.%d", path, getpid());
    if (!create(fresh, text))
        return false;
    if (rename(fresh, path) == 0)
        return true;
    unlink(fresh);
    return false;
}

/* A tree that somebody else made can have a .vscode that links to the user's own settings. */
static bool leaves_tree(const struct project *project, const char *path)
{
    OWNED_TEXT copy = formatted("%s", path);
    OWNED_TEXT folder = realpath(dirname(copy), NULL);
    OWNED_TEXT inside = formatted("%s/", project->directory);
    return folder && !equals(folder, project->directory) && !starts_with(folder, inside);
}

/* Says what it did, or would do; NULL is failure, with errno set. */
static const char *install(const struct invocation *call, const struct project *project,
                           const char *path, const char *text)
{
    bool dry = option_given(call, "dry-run");
    struct stat status;
    if (lstat(path, &status) != 0)
        return dry ? "would write" : create(path, text) ? "wrote" : NULL;
    if (holds(path, text, &status))
        return "unchanged";
    if (!option_given(call, "force") || leaves_tree(project, path))
        return "kept";
    return dry ? "would replace" : replace(path, text) ? "replaced" : NULL;
}

static void report_file(struct invocation *call, const char *name, const char *action,
                        const char *text)
{
    out_plain(&call->out, action);
    out_pad(&call->out, ACTION_COLUMN);
    out_format(&call->out, "%s\n%s", name, option_given(call, "dry-run") ? text : "");
}

/* Text says what was done as it goes. JSON is collected in `done`, as a failure writes none. */
static int install_all(struct invocation *call, const struct project *project, json_t *files,
                       json_t *done)
{
    int status = EXIT_WHOLE;
    const char *name;
    json_t *contents;
    json_object_foreach (files, name, contents) {
        OWNED_TEXT path = formatted("%s/%s", project->directory, name);
        OWNED_TEXT json = checked(json_dumps(contents, JSON_INDENT(4) | JSON_ENSURE_ASCII));
        OWNED_TEXT text = formatted("%s\n", json);
        const char *action = install(call, project, path, text);
        if (!action)
            return give_up(call, formatted("cannot write %s: %m; make it writable, or see the "
                                           "files with --dry-run",
                                           path));
        if (done)
            json_array_append_new(done,
                                  json_pack("{sssssO*}", "path", name, "action", action, "contents",
                                            option_given(call, "dry-run") ? contents : NULL));
        else
            report_file(call, name, action, text);
        if (strcmp(action, "kept") == 0) {
            add_unique(project->notes, leaves_tree(project, path)
                                           ? "existing files behind a link that leaves the tree "
                                             "are always kept; --dry-run shows what to merge"
                                           : "existing files were kept; --force replaces them, and "
                                             "--dry-run shows what to merge");
            status = EXIT_PARTIAL;
        }
    }
    return status;
}

static int write_files(struct invocation *call, const struct project *project, const char *plugin)
{
    json_auto_t *files = editor_files(project, option_text(call, "build"), plugin);
    json_auto_t *done = option_given(call, "json") ? json_array() : NULL;
    if (!done)
        report_file(call, kind_names[project->kind], "project", "");
    int status = install_all(call, project, files, done);
    if (done && status != EXIT_NO_ANSWER) {
        stream_open_object(&call->json, NULL);
        stream_members(&call->json, json_pack("{sisssOsO}", "schema", JSON_SCHEMA, "kind",
                                              kind_names[project->kind], "files", done, "warnings",
                                              project->notes));
        stream_close(&call->json);
        out_newline(&call->out);
    }
    for (size_t i = 0; i < json_array_size(project->notes); i++)
        write_warning(call, json_string_value(json_array_get(project->notes, i)));
    return status;
}

static int set_up(struct invocation *call, struct project *project)
{
    if (!inspect_jvm_tree(project) && !inspect_jni_project(project))
        return give_up(call, formatted("%s is no OpenJ9 or OpenJDK tree, and has no C or C++ that "
                                       "includes jni.h; give the top directory of one",
                                       project->directory));
    OWNED_TEXT plugin = gdb_plugin_path();
    if (!plugin)
        return give_up(call, formatted("the gdb plug-in is missing; install jvmscope again"));
    const char *paths[] = {plugin, project->java, project->compile_commands};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && !stays_text(paths[i]))
            return give_up(call,
                           formatted("the editor would misread the path %s; rename it", paths[i]));
    if (!project->java)
        add_unique(project->notes, "there is no java yet, so the editor will ask for one; build "
                                   "it and run init --force, or give --java");
    if (!option_given(call, "build"))
        add_unique(project->notes, "the build task will ask for a command; give it with --build");
    return write_files(call, project, plugin);
}

static int run(struct invocation *call)
{
    const char *directory = call->operand_count ? call->operands[0] : ".";
    const char *java = option_text(call, "java");
    OWNED_TEXT inside = formatted("%s/.", directory);
    struct project project = {.directory = *directory ? realpath(inside, NULL) : NULL};
    if (!project.directory)
        return give_up(call,
                       formatted("there is no directory '%s'; give a source tree", directory));
    project.java = java ? realpath(java, NULL) : NULL;
    json_auto_t *includes = project.includes = json_array();
    json_auto_t *defines = project.defines = json_array();
    json_auto_t *notes = project.notes = json_array();
    json_auto_t *arguments = project.arguments = json_array();
    for (int i = 1; i < call->operand_count; i++)
        json_array_append_new(arguments, json_text(call->operands[i]));
    int status =
        java && !is_program(project.java)
            ? give_up(call, formatted("%s is no program; give --java a JDK's bin/java", java))
            : set_up(call, &project);
    free(project.directory);
    free(project.java);
    free(project.compile_commands);
    return status;
}

const struct command init_command = {
    .name = "init",
    .operands = "[DIR [-- JAVA_ARGUMENT...]]",
    .most_operands = INT_MAX,
    .summary = "Sets up VS Code to debug an OpenJ9 tree, an OpenJDK tree or a JNI project",
    .details = "It writes DIR/.vscode and DIR/.devcontainer, and keeps any file that exists.",
    .options =
        (const struct option_spec[]){
            {"build", "COMMAND", "the shell command that the build task runs", 0},
            {"java", "FILE", "the java to debug, instead of the built or installed one", 0},
            {"force", NULL, "replace files that exist", 0},
            {"dry-run", NULL, "show the files, and write nothing", 0},
            {0},
        },
    .run = run,
};
