#include "doctor/doctor.h"

#include "analysis/open_vm.h"
#include "analysis/self_check.h"
#include "base/lazy.h"
#include "base/map.h"
#include "base/procfs.h"
#include "base/text.h"
#include "target/files/debug_server.h"
#include "target/files/file_watch.h"
#include "target/live/denial.h"

#include <errno.h>
#include <stdlib.h>

static void check_optional_libraries(struct checks *checks)
{
    if (load_libarchive())
        check_passed(checks, "tool.libarchive", "compressed cores and source archives can be read");
    else
        check_failed(checks, "tool.libarchive", NO_LIBARCHIVE,
                     "compressed cores and source archives cannot be read");
    if (!debug_servers())
        check_passed(checks, "tool.debuginfod",
                     "DEBUGINFOD_URLS is not set, so nothing is downloaded");
    else if (load_libdebuginfod())
        check_passed(checks, "tool.debuginfod", "missing files are asked of DEBUGINFOD_URLS");
    else
        check_failed(checks, "tool.debuginfod", NO_LIBDEBUGINFOD,
                     "DEBUGINFOD_URLS is set, but nothing can be downloaded");
}

bool examine_machine(struct checks *checks, struct error *error)
{
    if (!proc_is_ours(error))
        return false;
    struct attach_facts facts = gather_attach_facts(0, 0);
    check_attaching(&facts, checks);
    check_core_settings(checks, 0);
    check_optional_libraries(checks);
    return true;
}

/* An error's message is "cause; remedy". */
static void add_error(struct checks *checks, const char *id, const struct error *error)
{
    const char *split = strstr(error->message, "; ");
    int length = (int)(split ? (size_t)(split - error->message) : strlen(error->message));
    check_failed(checks, id, split ? arena_string(checks->arena, split + 2) : "try again", "%.*s",
                 length, error->message);
}

static void check_files(struct checks *checks, struct native *native)
{
    size_t before = checks->list.count;
    struct map listed = {0}; /* several libraries can have had one path */
    LIST_EACH (module, native_modules(native)) {
        struct missing_file missing = module_missing_file(native, *module);
        uint64_t key = hash_text(0, (*module)->path);
        if (!missing.problem || map_get(&listed, key))
            continue;
        map_put(checks->arena, &listed, key, *module);
        check_failed(checks, arena_format(checks->arena, "file:%s", (*module)->path),
                     missing.remedy, "%s", missing.problem);
    }
    if (checks->list.count == before)
        check_passed(checks, "files",
                     "the file of each library was found, and is the one that ran");
}

/* OpenJ9 has a child of its own dump core. */
static void check_init(struct checks *checks, const struct target_facts *facts, bool openj9)
{
    if ((facts->inner_pid ?: facts->pid) == 1 && !openj9)
        check_failed(checks, "core.init",
                     "start it under an init (in Docker, --init; in Kubernetes, "
                     "shareProcessNamespace: true); until then, `jvmscope capture` takes a core",
                     "it is pid 1 of its container, which the kernel shields from SIGABRT, so "
                     "HotSpot leaves no core when it crashes");
    else
        check_passed(checks, "core.init", "it is not a HotSpot that runs as pid 1");
}

static void check_libraries(struct checks *checks, struct target *target, struct native *native)
{
    struct jdk jdk = {.has_run = true};
    LIST_EACH (module, native_modules(native)) {
        jdk.openj9 |= starts_with((*module)->name, "libj9");
        if (!jdk.home && is_vm_library((*module)->path))
            jdk.home = jdk_home_of(checks->arena, (*module)->path);
    }
    if (jdk.home && target_facts(target)->live)
        check_init(checks, target_facts(target), jdk.openj9);
    check_files(checks, native);
    if (jdk.home)
        check_jdk(checks, target, native, jdk);
}

/* It needs the JVM to stand still, and doctor pauses none. */
static bool passes_self_check(struct vm *vm, struct error *error)
{
    if (target_facts(vm->target)->live)
        return true;
    vm_begin(vm);
    return vouch_for_vm(vm, error);
}

static void check_jvm(struct checks *checks, struct target *target)
{
    struct native *native = native_open(target);
    struct error error;
    struct vm *vm = open_vm(target, native, &error);
    if (vm && vm->lost)
        check_failed(checks, "jvm", "get a whole core", "the JVM's own records were cut off");
    else if (vm && passes_self_check(vm, &error))
        check_passed(checks, "jvm", "its JVM (%s) can be read", vm->ops->kind);
    else
        add_error(checks, "jvm", &error);
    vm_close(vm);
    if (target_facts(target)->capture)
        check_passed(checks, "files", "a capture needs no file but itself");
    else
        check_libraries(checks, target, native);
    native_close(native);
}

bool examine_process(struct checks *checks, int pid, const struct search_paths *paths,
                     struct warnings *warnings, struct error *error)
{
    struct target *target = target_open_process(pid, paths, warnings, error);
    if (!target && error->code != ERROR_DENIED)
        return false;
    int tid = proc_living_thread(pid);
    if (tid) {
        struct attach_facts facts = gather_attach_facts(pid, tid);
        check_attaching(&facts, checks);
        check_core_settings(checks, tid);
    } else if (!target) {
        add_error(checks, "attach.user", error);
    }
    if (target)
        check_jvm(checks, target);
    target_close(target);
    return true;
}

static void check_wholeness(struct checks *checks, const struct target_facts *facts)
{
    if (facts->missing_bytes)
        check_failed(checks, "core.whole",
                     "copy it again if it was whole where it was written; otherwise run `jvmscope "
                     "doctor PID` there, to see which limit cut it",
                     "%s is truncated by %" PRIu64 " bytes", facts->name, facts->missing_bytes);
    else
        check_passed(checks, "core.whole", "%s is whole", facts->name);
}

bool examine_core(struct checks *checks, const char *path, const struct search_paths *paths,
                  struct warnings *warnings, struct error *error)
{
    struct target *target = target_open_core(path, paths, warnings, error);
    if (!target && error->code == ERROR_NOT_FOUND)
        return false;
    if (!target) {
        add_error(checks, "core.whole", error);
        return true;
    }
    check_wholeness(checks, target_facts(target));
    check_jvm(checks, target);
    bool unchanged = target_check_files(target, CHECK_FILE_SYSTEM, error);
    target_close(target);
    return unchanged;
}

bool examine_jdk(struct checks *checks, const char *directory, const struct search_paths *paths,
                 struct warnings *warnings, struct error *error)
{
    char *resolved = realpath(directory, NULL);
    if (!resolved)
        return fail(error, ERROR_NOT_FOUND, "%s: %s; give a JDK's top directory", directory,
                    strerror(errno));
    struct jdk jdk = {.home = arena_string(checks->arena, resolved)};
    free(resolved);
    string_list libraries = jdk_libraries(checks->arena, jdk.home);
    if (!libraries.count)
        return fail(error, ERROR_NO_JVM,
                    "%s is no JDK, as it has no libjvm.so under lib; give the directory that "
                    "holds bin/java",
                    directory);
    LIST_EACH (path, &libraries)
        jdk.openj9 |= starts_with(strrchr(*path, '/'), "/libj9");
    struct target *target = target_open_files(&libraries, paths, warnings);
    struct native *native = native_open(target);
    check_jdk(checks, target, native, jdk);
    native_close(native);
    bool unchanged = target_check_files(target, CHECK_FILE_SYSTEM, error);
    target_close(target);
    return unchanged;
}
