#include "run/leaks.h"

#include "command/output.h"
#include "run/settings.h"

#include <sys/stat.h>
#include <unistd.h>

#define LSAN "LSAN_OPTIONS"

/*
 * A suppression matches any frame of a stack. So that these spare a JNI library, its stacks must
 * end at Java code, before they reach the JVM: the slow unwinder's do.
 */
static const char *const jdk_libraries[] = {
    "jvm",
    "jli",
    "java",
    "jimage",
    "zip",
    "nio",
    "net",
    "extnet",
    "verify",
    "instrument",
    "jdwp",
    "dt_socket",
    "attach",
    "management",
    "management_ext",
    "management_agent",
    "sunec",
    "j2gss",
    "j2pcsc",
    "j2pkcs11",
    "jaas",
    "awt",
    "awt_headless",
    "awt_xawt",
    "fontmanager",
    "javajpeg",
    "lcms",
    "mlib_image",
    "jsound",
    "splashscreen",
};

/* OpenJ9's interpreter is on a JNI library's stacks. These, which allocate for it, are not. */
static const char openj9_suppressions[] =
    "leak:/libj9prt*.so\nleak:/libj9thr*.so\nleak:/libj9jit*.so\n";

static bool names(const char *libraries, const char *part)
{
    return libraries && strstr(libraries, part);
}

bool leaks_are_wanted(const char *runtime)
{
    const char *options = getenv(LSAN);
    if (!option_value(options, "detect_leaks"))
        options = getenv("ASAN_OPTIONS");
    if (option_value(options, "detect_leaks"))
        return option_is_on(options, "detect_leaks");
    return names(runtime, "liblsan.") || names(getenv("LD_PRELOAD"), "liblsan.");
}

const char *leak_runtime(void)
{
    const char *loaded = getenv("LD_PRELOAD");
    return names(loaded, "libasan.") || names(loaded, "liblsan.") || names(loaded, "rt.asan")
               ? NULL
               : "liblsan.so.0";
}

/* LeakSanitizer takes one file, so ours holds the user's too. */
static bool copy_users_suppressions(FILE *to)
{
    const char *value = option_value(getenv(LSAN), "suppressions");
    if (!value)
        return true;
    OWNED_TEXT path = option_copy(value);
    if (!*path)
        return true;
    FILE *from = fopen(path, "re");
    if (!from)
        return false;
    for (int byte; (byte = getc(from)) != EOF;)
        putc(byte, to);
    fclose(from);
    return true;
}

static bool write_suppressions(int descriptor)
{
    fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH); /* a JVM may be another user's */
    FILE *file = checked(fdopen(descriptor, "w"));
    for (size_t i = 0; i < COUNT_OF(jdk_libraries); i++)
        fprintf(file, "leak:/lib%s.so\n", jdk_libraries[i]);
    fputs(openj9_suppressions, file);
    bool copied = copy_users_suppressions(file);
    int failure = errno;
    if (fclose(file) != 0)
        return false;
    errno = failure;
    return copied;
}

static void set_options(const char *suppressions)
{
    static const char *const needs[][2] = {
        {"fast_unwind_on_malloc", "0"},
        {"print_suppressions", "0"},
        /* Otherwise it may misjudge where the JVM's thread-local storage is, and crash. */
        {"intercept_tls_get_addr", "0"},
        /* On its own, it reads no other variable. */
        {"handle_segv", "0"},
        {"handle_sigbus", "0"},
        {"handle_sigfpe", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        OWNED_TEXT setting = formatted("%s=%s", needs[i][0], needs[i][1]);
        if (!option_value(getenv("ASAN_OPTIONS"), needs[i][0]))
            join_variable(LSAN, setting, getenv(LSAN));
    }
    OWNED_TEXT ours = formatted("detect_leaks=1:suppressions='%s'", suppressions);
    join_variable(LSAN, getenv(LSAN), ours);
}

char *check_for_leaks(void)
{
    const char *directory = getenv("TMPDIR");
    char *path =
        formatted("%s/jvmscope-leaks-XXXXXX", directory && *directory == '/' ? directory : "/tmp");
    int descriptor = mkstemp(path);
    if (descriptor >= 0 && write_suppressions(descriptor)) {
        set_options(path);
        return path;
    }
    int failure = errno;
    if (descriptor >= 0)
        unlink(path);
    free(path);
    errno = failure;
    return NULL;
}
