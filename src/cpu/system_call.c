#include "cpu/system_call.h"

enum { NONE = -2 };

static const struct {
    struct call_type type;
    int64_t numbers[2]; /* by enum call_numbering */
} calls[] = {
    {{"futex", CALL_FUTEX}, {202, 98}},
    {{"restart_syscall", CALL_RESTARTED}, {219, 128}},
    {{"read", CALL_ON_DESCRIPTOR}, {0, 63}},
    {{"write", CALL_ON_DESCRIPTOR}, {1, 64}},
    {{"pread", CALL_ON_DESCRIPTOR}, {17, 67}},
    {{"pwrite", CALL_ON_DESCRIPTOR}, {18, 68}},
    {{"readv", CALL_ON_DESCRIPTOR}, {19, 65}},
    {{"writev", CALL_ON_DESCRIPTOR}, {20, 66}},
    {{"sendfile", CALL_ON_DESCRIPTOR}, {40, 71}},
    {{"connect", CALL_ON_DESCRIPTOR}, {42, 203}},
    {{"accept", CALL_ON_DESCRIPTOR}, {43, 202}},
    {{"accept", CALL_ON_DESCRIPTOR}, {288, 242}},
    {{"send", CALL_ON_DESCRIPTOR}, {44, 206}},
    {{"recv", CALL_ON_DESCRIPTOR}, {45, 207}},
    {{"sendmsg", CALL_ON_DESCRIPTOR}, {46, 211}},
    {{"recvmsg", CALL_ON_DESCRIPTOR}, {47, 212}},
    {{"fcntl", CALL_ON_DESCRIPTOR}, {72, 25}},
    {{"flock", CALL_ON_DESCRIPTOR}, {73, 32}},
    {{"fsync", CALL_ON_DESCRIPTOR}, {74, 82}},
    {{"fdatasync", CALL_ON_DESCRIPTOR}, {75, 83}},
    {{"epoll_wait", CALL_ON_DESCRIPTOR}, {232, NONE}},
    {{"epoll_wait", CALL_ON_DESCRIPTOR}, {281, 22}},
    {{"epoll_wait", CALL_ON_DESCRIPTOR}, {441, 441}},
    {{"poll", CALL_POLL}, {7, NONE}},
    {{"poll", CALL_POLL}, {271, 73}},
    {{"select", CALL_ON_SEVERAL}, {23, NONE}},
    {{"select", CALL_ON_SEVERAL}, {270, 72}},
    {{"nanosleep", CALL_SLEEP}, {35, 101}},
    {{"nanosleep", CALL_SLEEP}, {230, 115}},
    {{"wait", CALL_FOR_CHILD}, {61, 260}},
    {{"wait", CALL_FOR_CHILD}, {247, 95}},
};

int signal_sent_by(enum call_numbering numbering, const struct system_call *call)
{
    static const int64_t tgkill[] = {234, 131};
    return call->known && call->number == tgkill[numbering] ? (int)call->arguments[2] : 0;
}

struct call_type system_call_type(enum call_numbering numbering, int64_t number)
{
    for (size_t i = 0; i < COUNT_OF(calls) && number >= 0; i++)
        if (calls[i].numbers[numbering] == number)
            return calls[i].type;
    return (struct call_type){0};
}
