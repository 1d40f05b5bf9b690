/*
 * Puts a sanitizer's runtime into JVMs alone. This library is preloaded into each of the command's
 * programs, and runs before any other. A program that starts a JVM is executed again, with a second
 * LD_PRELOAD; the loader obeys the last. That one is then taken out of the environment, so that the
 * JVM's children do not inherit it.
 *
 * It calls no C library: that is not yet initialized, and may be older than ours.
 */
#include "run/preload.h"
#include "run/preloader/cpu/system_call.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#pragma weak gnu_get_libc_version

#define PRELOAD "LD_PRELOAD="

/* Of each segment. A compiler has tens of megabytes, and a build starts thousands of them. */
enum { SEARCHED_BYTES = 1 << 20 };

struct program {
    const ElfW(Phdr) * headers, *end;
    uintptr_t bias;
};

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static size_t length_of(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

static char *append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

static const char *first_value(char **variables, const char *prefix)
{
    for (; *variables; variables++)
        if (after(*variables, prefix))
            return after(*variables, prefix);
    return NULL;
}

static uintptr_t auxiliary_value(char **end_of_variables, uintptr_t type)
{
    const ElfW(auxv_t) *entry = (const ElfW(auxv_t) *)(end_of_variables + 1);
    while (entry->a_type != AT_NULL && entry->a_type != type)
        entry++;
    return entry->a_un.a_val;
}

static const void *pointer_to(uintptr_t address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr): ELF has only numbers */
}

/* With no base, the loader was run by hand, and the arguments for doing so again are gone. */
static bool find_program(char **end_of_variables, struct program *program)
{
    const ElfW(Phdr) *headers = pointer_to(auxiliary_value(end_of_variables, AT_PHDR));
    if (!auxiliary_value(end_of_variables, AT_BASE) || !headers || headers->p_type != PT_PHDR)
        return false;
    *program = (struct program){headers, headers + auxiliary_value(end_of_variables, AT_PHNUM),
                                (uintptr_t)headers - headers->p_vaddr};
    return true;
}

/* The JDK's tools call the first of these, and other launchers link to or look up the second. */
static bool names_a_launch(const char *bytes, size_t size)
{
    static const char longest[] = "JNI_CreateJavaVM";
    for (size_t at = 0; at + sizeof longest - 1 <= size; at++)
        if (bytes[at] == 'J' && (after(bytes + at, "JLI_Launch") || after(bytes + at, longest)))
            return true;
    return false;
}

static bool starts_a_jvm(const struct program *program)
{
    for (const ElfW(Phdr) *header = program->headers; header < program->end; header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_R &&
            names_a_launch(pointer_to(program->bias + header->p_vaddr),
                           header->p_filesz < SEARCHED_BYTES ? header->p_filesz : SEARCHED_BYTES))
            return true;
    return false;
}

/* The ASan runtime that a program is linked to, which refuses to come after us; or NULL. */
static const char *own_runtime(const struct program *program)
{
    const ElfW(Dyn) *entry = NULL, *first_needed = NULL;
    for (const ElfW(Phdr) *header = program->headers; header < program->end; header++)
        if (header->p_type == PT_DYNAMIC && header->p_flags & PF_W) /* so it has been relocated */
            entry = pointer_to(program->bias + header->p_vaddr);
    const char *names = NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = pointer_to(entry->d_un.d_ptr);
        if (entry->d_tag == DT_NEEDED && !first_needed)
            first_needed = entry;
    }
    const char *name = names && first_needed ? names + first_needed->d_un.d_val : "";
    return after(name, "libasan.") || after(name, "libclang_rt.asan") ? name : NULL;
}

static void execute_again(char **arguments, char **variables, size_t count, const char *runtime,
                          const char *others)
{
    static char path[PATH_MAX];
    if (system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)path,
                    sizeof path - 1) <= 0)
        return;
    char **longer = __builtin_alloca((count + 2) * sizeof *longer);
    for (size_t i = 0; i < count; i++)
        longer[i] = variables[i];
    longer[count] = __builtin_alloca(sizeof PRELOAD + length_of(runtime) + 1 + length_of(others));
    append(append(append(append(longer[count], PRELOAD), runtime), ":"), others);
    longer[count + 1] = NULL;
    system_call(SYS_execve, (long)path, (long)arguments, (long)longer, 0);
}

__attribute__((constructor)) static void begin(int argument_count, char **arguments,
                                               char **variables)
{
    (void)argument_count;
    if (!gnu_get_libc_version) /* other C libraries pass a constructor nothing */
        return;
    const char *runtime = first_value(variables, RUNTIME_VARIABLE "=");
    const char *others = first_value(variables, PRELOAD);
    if (!runtime || !others)
        return;
    size_t count = 1;
    while (variables[count])
        count++;
    const char *last = after(variables[count - 1], PRELOAD);
    struct program program;
    if (last && last != others)
        variables[count - 1] = NULL;
    else if (find_program(variables + count, &program) &&
             (own_runtime(&program) || starts_a_jvm(&program)))
        execute_again(arguments, variables, count, own_runtime(&program) ?: runtime, others);
}
