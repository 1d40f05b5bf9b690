/*
 * The tarball's bin/jvmscope. It is linked statically, and starts the real program with the
 * tarball's own loader and libraries, so it needs nothing of the machine but its kernel. Unlike
 * LD_LIBRARY_PATH, that does not reach the programs that jvmscope starts.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Beside bin, so that the program finds share from either. */
#define PRIVATE "%s/../libexec"

int main(int argc, char **argv)
{
    static char directory[PATH_MAX], loader[2 * PATH_MAX], program[2 * PATH_MAX];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the pointer as a number */
    if (!realpath((const char *)getauxval(AT_EXECFN), directory)) {
        fprintf(stderr, "jvmscope: cannot find its own files: %s; start it by its path\n",
                strerror(errno));
        return EXIT_FAILURE;
    }
    *strrchr(directory, '/') = '\0';
    snprintf(loader, sizeof loader, PRIVATE "/ld.so", directory);
    snprintf(program, sizeof program, PRIVATE "/jvmscope", directory);

    /* The loader expands $ORIGIN to the program's directory, which may have a colon in it. */
    char *own[] = {loader, "--library-path", "$ORIGIN:$ORIGIN/../lib/jvmscope", program};
    char **arguments = calloc(sizeof own / sizeof *own + argc, sizeof *arguments);
    if (arguments) {
        memcpy(mempcpy(arguments, own, sizeof own), argv + 1, (argc - 1) * sizeof *argv);
        execv(loader, arguments);
    }
    fprintf(stderr, "jvmscope: cannot run %s: %s; unpack the whole tarball, and keep it together\n",
            loader, strerror(errno));
    free(arguments);
    return EXIT_FAILURE;
}
