#include "cli.h"

int main(int argc, char **argv)
{
    return cli_run(argc, argv, NULL, stdout, stderr);
}
