#include "cli/cli.h"

int main(int argc, char **argv)
{
    /* The commands have a buffer of their own, which this one would split into two writes. */
    setvbuf(stdout, NULL, _IONBF, 0);
    return cli_run(argc, argv, NULL, stdout, stderr);
}
