/* Whether each of a JDK's libraries has symbols, line tables and source. */
#include "base/text.h"
#include "doctor/doctor.h"
#include "target/files/local_file.h"

#include <glob.h>

enum { MAX_RELEASE_SIZE = 64 * 1024 };

struct examination {
    struct checks *checks;
    struct target *target;
    struct native *native;
    struct jdk jdk;
};

/* That is HOME/lib/server/libjvm.so, or in JDK 8 HOME/jre/lib/amd64/server/libjvm.so. */
const char *jdk_home_of(struct arena *arena, const char *library)
{
    const char *end = strrchr(library, '/') ?: library;
    for (const char *found = library; (found = strstr(found, "/lib/")); found++)
        end = found > library ? found : end;
    char *home = arena_substring(arena, library, end - library);
    if (ends_with(home, "/jre"))
        home[strlen(home) - strlen("/jre")] = '\0';
    return home;
}

static void add_matches(struct arena *arena, string_list *paths, const char *directory,
                        const char *pattern)
{
    struct text whole = {.arena = arena};
    for (const char *at = directory; *at; at++)
        text_format(&whole, "%s%c", strchr("*?[{\\", *at) ? "\\" : "", *at);
    text_format(&whole, "/%s", pattern);
    glob_t found = {0};
    if (glob(text_string(&whole), GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            LIST_ADD(arena, paths, arena_string(arena, found.gl_pathv[i]));
    globfree(&found);
}

string_list jdk_libraries(struct arena *arena, const char *home)
{
    string_list paths = {0};
    add_matches(arena, &paths, home, "{,jre/}lib/{,amd64/,aarch64/}*/libjvm.so");
    if (paths.count) {
        add_matches(arena, &paths, home, "{,jre/}lib/{,amd64/,aarch64/}*/lib{j9,jclse,omr}*.so");
        add_matches(arena, &paths, home, "{,jre/}lib/{,amd64/,aarch64/}{,jli/}lib{java,jli}.so");
    }
    return paths;
}

/* Where a file of the target's is on this machine, or NULL. */
static const char *find_file(const struct examination *in, const char *directory, const char *name)
{
    struct arena *arena = in->checks->arena;
    string_list paths =
        target_local_paths(in->target, arena, arena_format(arena, "%s/%s", directory, name));
    LIST_EACH (path, &paths)
        if (is_file_with_contents(*path))
            return *path;
    return NULL;
}

static const char *read_release(const struct examination *in)
{
    const char *path = find_file(in, in->jdk.home, "release");
    struct local_file file;
    if (!path || !local_file_open(&file, path) || !file.bytes)
        return NULL;
    const char *text = arena_substring(in->checks->arena, (const char *)file.bytes,
                                       min_u64(file.size, MAX_RELEASE_SIZE));
    local_file_close(&file);
    return text;
}

static const char *directory_of(struct arena *arena, const struct module *module)
{
    return arena_substring(arena, module->path, module->name - module->path - 1);
}

/* A JDK's build can leave each debug file in a zip file beside its library. */
static const char *debug_remedy(const struct examination *in, const struct module *module)
{
    struct arena *arena = in->checks->arena;
    const char *zip =
        arena_format(arena, "%.*s.diz", (int)strcspn(module->name, "."), module->name);
    return find_file(in, directory_of(arena, module), zip)
               ? "unpack the .diz file that is beside the library with `unzip`, in that directory"
               : in->jdk.debug_remedy;
}

static const char *why_no_debug_data(struct arena *arena, const struct debug_data *data)
{
    if (data->debug_file)
        return arena_format(arena, "its debug file %s has none", data->debug_file);
    if (data->refused_debug_file)
        return arena_format(arena, "%s belongs to another build", data->refused_debug_file);
    return data->link
               ? arena_format(arena, "the build moved them to %s, which was not found", data->link)
               : "it was stripped or built without them";
}

static void check_source(const struct examination *in, const char *id, const char *name,
                         const struct debug_data *data)
{
    /* Some of a VM's source files are generated, and go with its build directory. */
    if (data->lines && 2 * data->found_sources >= data->sampled_sources)
        check_passed(in->checks, id, "%s has source: %zu of %zu sampled files, such as %s", name,
                     data->found_sources, data->sampled_sources, data->found_source);
    else if (data->lines)
        check_failed(in->checks, id, in->jdk.source_remedy,
                     "%s has no source here: %s was not found", name, data->missing_source);
    else
        check_failed(in->checks, id,
                     arena_format(in->checks->arena, "get its line tables first; then %s",
                                  in->jdk.source_remedy),
                     "%s has no source, since only line tables can lead to it", name);
}

static void check_library(const struct examination *in, struct module *module)
{
    struct checks *checks = in->checks;
    struct arena *arena = checks->arena;
    const char *name = module->path + strlen(in->jdk.home) + 1;
    struct debug_data data = module_debug_data(in->native, module, arena);
    struct missing_file missing = module_missing_file(in->native, module);
    const char *cause =
        missing.problem ? "the file that ran is missing" : why_no_debug_data(arena, &data);
    const char *remedy = missing.remedy ?: debug_remedy(in, module);

    const char *id = arena_format(arena, "symbols:%s", name);
    if (data.local_symbols)
        check_passed(checks, id, "%s has symbols", name);
    else
        check_failed(checks, id, remedy, "%s has no symbols but its exports: %s", name, cause);
    id = arena_format(arena, "lines:%s", name);
    if (data.lines)
        check_passed(checks, id, "%s has line tables, in %s", name,
                     data.debug_file ?: "its own file");
    else
        check_failed(checks, id, remedy, "%s has no line tables: %s", name, cause);
    check_source(in, arena_format(arena, "source:%s", name), name, &data);
}

/* OpenJ9 starts without it, but then describes itself to no debugger. */
static void check_ddr(const struct examination *in, const struct module *module)
{
    const char *directory = directory_of(in->checks->arena, module);
    const char *path = find_file(in, directory, "j9ddr.dat");
    if (path)
        check_passed(in->checks, "jdk.ddr", "OpenJ9 describes its data structures in %s", path);
    else
        check_failed(in->checks, "jdk.ddr",
                     "copy j9ddr.dat there from the same release, or build with `configure "
                     "--enable-ddr`",
                     "%s has no j9ddr.dat, so its JVMs cannot be read", directory);
}

static void check_java_source(const struct examination *in)
{
    const char *path =
        find_file(in, in->jdk.home, "lib/src.zip") ?: find_file(in, in->jdk.home, "src.zip");
    if (path)
        check_passed(in->checks, "jdk.java-source", "the class library's source is in %s", path);
    else
        check_failed(in->checks, "jdk.java-source", in->jdk.java_source_remedy,
                     "%s has no src.zip, the source of the class library", in->jdk.home);
}

void check_jdk(struct checks *checks, struct target *target, struct native *native, struct jdk jdk)
{
    struct examination in = {checks, target, native, jdk};
    choose_remedies(checks->arena, &in.jdk, read_release(&in));
    const char *inside = arena_format(checks->arena, "%s/", jdk.home);
    check_java_source(&in);
    LIST_EACH (module, native_modules(native))
        if (!jdk.has_run && starts_with((*module)->name, "libj9vm2"))
            check_ddr(&in, *module);
    LIST_EACH (module, native_modules(native))
        if (starts_with((*module)->path, inside) && strstr((*module)->name, ".so"))
            check_library(&in, *module);
}
