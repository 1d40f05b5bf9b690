/* A source tree of OpenJDK or OpenJ9, and what its own build has left in build/CONFIGURATION. */
#include "init/project.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/libiberty.h>

static void add_include(struct project *project, const char *path)
{
    OWNED_TEXT real = realpath(path, NULL);
    size_t length = strlen(project->directory);
    bool inside = real && strncmp(real, project->directory, length) == 0 && real[length] == '/';
    const char *include = inside ? real + length + 1 : real;
    if (include && project_takes(project, include))
        add_unique(project->includes, include);
}

/* CMake's makefiles keep a target's flags in lines such as "CXX_INCLUDES = -Ia -Ib". */
static void read_cmake_flags(struct project *project, const char *build, const char *target)
{
    OWNED_TEXT path =
        formatted("%s/%s/vm/runtime/%s/flags.make", project->directory, build, target);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    OWNED_TEXT line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        if (!starts_with(line, "CXX_"))
            continue;
        char **words = buildargv(line);
        for (char **word = words; *word; word++) {
            if (strncmp(*word, "-I", 2) == 0)
                add_include(project, *word + 2);
            else if (strncmp(*word, "-D", 2) == 0 && project_takes(project, *word + 2))
                add_unique(project->defines, *word + 2);
        }
        freeargv(words);
    }
    fclose(file);
}

static char *first_present(const struct project *project, const char *build,
                           const char *const *paths)
{
    for (; *paths; paths++) {
        char *path = formatted("%s/%s", build, *paths);
        if (project_has(project, path))
            return path;
        free(path);
    }
    return NULL;
}

static void inspect_build(struct project *project, const char *build)
{
    /* The JIT's come first: it overrides headers by their order. */
    static const char *const targets[] = {"compiler/CMakeFiles/j9jit.dir", "vm/CMakeFiles/j9vm.dir",
                                          "gc/CMakeFiles/j9gc.dir"};
    static const char *const launchers[] = {"images/jdk/bin/java", "images/j2sdk-image/bin/java",
                                            "jdk/bin/java", NULL};
    const char *const databases[] = {project->kind == PROJECT_OPENJ9 ? "vm/compile_commands.json"
                                                                     : "compile_commands.json",
                                     NULL};
    if (!project->java)
        project->java = first_present(project, build, launchers);
    project->compile_commands = first_present(project, build, databases);
    for (size_t i = 0; i < COUNT_OF(targets) && !project->compile_commands; i++)
        read_cmake_flags(project, build, targets[i]);
}

bool inspect_jvm_tree(struct project *project)
{
    /* The openj9 repository is built from the JDK's tree, inside which it is cloned. */
    bool vm_alone = project_has(project, "runtime/oti/j9.h");
    if (vm_alone || project_has(project, "openj9/runtime/oti/j9.h") ||
        project_has(project, "closed/OpenJ9.gmk"))
        project->kind = PROJECT_OPENJ9;
    else if (project_has(project, "src/hotspot/share") || project_has(project, "hotspot/src/share"))
        project->kind = PROJECT_OPENJDK;
    else
        return false;

    OWNED_TEXT spec =
        project_newest(project, vm_alone ? "../build/*/spec.gmk" : "build/*/spec.gmk");
    if (spec) {
        *strrchr(spec, '/') = '\0';
        inspect_build(project, spec);
    }
    if (!project->compile_commands && !json_array_size(project->includes))
        add_unique(project->notes,
                   project->kind == PROJECT_OPENJ9
                       ? "IntelliSense has no flags yet; build the tree, then run init --force"
                       : "IntelliSense has no flags yet; make the tree's compile-commands target, "
                         "then run init --force");
    if (!json_array_size(project->arguments))
        add_unique(project->arguments, "-version");
    return true;
}
