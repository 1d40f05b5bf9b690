/* Runs several commands on one session and captures their output, as a front end would. */
#include "cli/cli.h"

#include <stdlib.h>

static void run(jvmscope_session *session, int argc, char **argv)
{
    char *text;
    size_t size;
    FILE *captured = open_memstream(&text, &size);
    int status = cli_run(argc, argv, session, captured, captured);
    fclose(captured);
    printf("%d: %s", status, text);
    free(text);
}

int main(int argc, char **argv)
{
    jvmscope_session *session = argc == 2 ? jvmscope_open_core(argv[1], NULL, NULL) : NULL;
    if (!session)
        return 1;
    run(session, 3, (char *[]){"jvm", "print", "java.lang.Byte.MAX_VALUE", NULL});
    run(session, 3, (char *[]){"jvm", "stack", "-xy", NULL});
    run(session, 4, (char *[]){"jvm", "whatis", "--color=never", "0x8", NULL});
    jvmscope_close(session);
    return 0;
}
