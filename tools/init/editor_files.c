/* The files for VS Code. The tree's own name is never in them: the editor supplies it. */
#include "init/project.h"

#define WORKSPACE "${workspaceFolder}"

static json_t *workspace_path(const char *path)
{
    OWNED_TEXT whole = formatted("%s%s", path[0] == '/' ? "" : WORKSPACE "/", path);
    return json_text(whole);
}

static json_t *settings(const struct project *project)
{
    if (project->compile_commands)
        return json_pack("{so}", "C_Cpp.default.compileCommands",
                         workspace_path(project->compile_commands));
    json_t *includes = json_array();
    for (size_t i = 0; i < json_array_size(project->includes); i++)
        json_array_append_new(
            includes, workspace_path(json_string_value(json_array_get(project->includes, i))));
    if (!json_array_size(includes))
        json_array_append_new(includes, workspace_path("**"));
    return json_pack("{sosO}", "C_Cpp.default.includePath", includes, "C_Cpp.default.defines",
                     project->defines);
}

static json_t *prompt(const char *id, const char *description)
{
    return json_pack("{ssssss}", "id", id, "type", "promptString", "description", description);
}

/* It takes the messages of gcc, clang and javac, which gives no column. */
static json_t *problem_matcher(void)
{
    json_t *pattern = json_pack("{sssisisisisi}", "regexp",
                                "^(.+?):(\\d+):(?:(\\d+):)? (?:fatal )?(warning|error): (.*)$",
                                "file", 1, "line", 2, "column", 3, "severity", 4, "message", 5);
    return json_pack("{sss[ss]so}", "owner", "build", "fileLocation", "autoDetect", WORKSPACE,
                     "pattern", pattern);
}

static json_t *tasks(const char *build)
{
    json_t *task =
        json_pack("{sssssos{ss}s{sssb}so}", "label", "build", "type", "shell", "command",
                  json_text(build ? build : "${input:build}"), "options", "cwd", WORKSPACE, "group",
                  "kind", "build", "isDefault", true, "problemMatcher", problem_matcher());
    json_t *file = json_pack("{sss[o]}", "version", "2.0.0", "tasks", task);
    if (!build)
        put(file, "inputs", json_pack("[o]", prompt("build", "The command that builds this tree")));
    return file;
}

/* `source` takes the rest of its line as it stands, inside an MI string. */
static json_t *source_command(const char *plugin)
{
    OWNED_TEXT quoted = checked(calloc(strlen(plugin) + 1, 2));
    for (char *next = quoted; *plugin; *next++ = *plugin++)
        if (*plugin == '"' || *plugin == '\\')
            *next++ = '\\';
    OWNED_TEXT command = formatted("-interpreter-exec console \"source %s\"", quoted);
    return json_text(command);
}

static json_t *java_path(const struct project *project)
{
    return project->java ? workspace_path(project->java) : json_text("${input:java}");
}

static json_t *under_gdb(const struct project *project, const char *plugin, const char *name,
                         const char *request)
{
    json_t *setup = json_pack("[{so}{ss}{ss}]", "text", source_command(plugin), "text",
                              "-enable-frame-filters", "text", "-gdb-set breakpoint pending on");
    return json_pack("{sssssssossso}", "name", name, "type", "cppdbg", "request", request,
                     "program", java_path(project), "MIMode", "gdb", "setupCommands", setup);
}

static json_t *in_jvmscope(const char *name, const char *request, const char *key,
                           const char *value)
{
    return json_pack("{sssssssss[s]}", "name", name, "type", "jvmscope", "request", request, key,
                     value, "sourcePaths", WORKSPACE);
}

static json_t *launch(const struct project *project, const char *plugin)
{
    json_t *debug = in_jvmscope("Debug Java and C", "launch", "cwd", WORKSPACE);
    put(debug, "program", java_path(project));
    put(debug, "args", json_incref(project->arguments));
    json_t *run = under_gdb(project, plugin, "Run under gdb", "launch");
    put(run, "args", json_incref(project->arguments));
    put_text(run, "cwd", WORKSPACE);
    json_t *attach = under_gdb(project, plugin, "Attach gdb", "attach");
    put_text(attach, "processId", "${command:pickProcess}");
    json_t *core = under_gdb(project, plugin, "Open a core in gdb", "launch");
    put_text(core, "coreDumpPath", "${input:core}");
    put_text(core, "cwd", WORKSPACE);

    json_t *inputs = json_pack("[o]", prompt("core", "The core file's absolute path"));
    if (!project->java)
        json_array_append_new(inputs, prompt("java", "The absolute path of the java to debug"));
    return json_pack("{sss[oooooo]so}", "version", "0.2.0", "configurations", debug, run, attach,
                     core, in_jvmscope("Browse a core", "launch", "core", "${input:core}"),
                     in_jvmscope("Browse a running JVM", "attach", "pid", "${command:pickJvm}"),
                     "inputs", inputs);
}

static json_t *extensions(const struct project *project)
{
    return json_pack("[ss*]", "ms-vscode.cpptools",
                     project->kind == PROJECT_JNI ? "redhat.java" : NULL);
}

static json_t *dev_container(const struct project *project)
{
    return json_pack("{sssss[s]sss{s{so}}}", "name", "JVM debugging", "image", "debian:12",
                     "capAdd", "SYS_PTRACE", "postCreateCommand",
                     "apt-get update && apt-get install -y gdb", "customizations", "vscode",
                     "extensions", extensions(project));
}

json_t *editor_files(const struct project *project, const char *build, const char *plugin)
{
    return checked(json_pack("{sososos{so}so}", ".vscode/settings.json", settings(project),
                             ".vscode/tasks.json", tasks(build), ".vscode/launch.json",
                             launch(project, plugin), ".vscode/extensions.json", "recommendations",
                             extensions(project), ".devcontainer/devcontainer.json",
                             dev_container(project)));
}
