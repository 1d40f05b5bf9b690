/* The native half of Blocked.java: calls that a stop by ptrace would end, in frames of each shape.
 */
#include <jni.h>

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#define SHAPE __attribute__((noinline, noclone))

enum { MORE_THAN_FITS = 8 << 20, LARGE_FRAME = 100 * 1000, DAY = 24 * 60 * 60 };

static char payload[MORE_THAN_FITS];
static volatile size_t unknown_size = 200;
static int semaphore;
static atomic_int ended_without_java;

static void time_out_late(int socket)
{
    struct timeval late = {DAY, 0};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &late, sizeof late);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &late, sizeof late);
}

/* Its peer has sent `sent` bytes, and will never read or send again. */
static int silent_socket(int sent)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || write(ends[1], payload, sent) != sent)
        abort();
    return ends[0];
}

static int timed_socket(void)
{
    int socket = silent_socket(0);
    time_out_late(socket);
    return socket;
}

/* The kernel gives it a name of its own, which is in no file system. */
static int listener(struct sockaddr_un *address, socklen_t *size)
{
    int it = socket(AF_UNIX, SOCK_STREAM, 0);
    address->sun_family = AF_UNIX;
    if (bind(it, (struct sockaddr *)address, sizeof(sa_family_t)) != 0 || listen(it, 0) != 0 ||
        getsockname(it, (struct sockaddr *)address, size) != 0)
        abort();
    time_out_late(it);
    return it;
}

static void connect_until_full(const struct sockaddr_un *address, socklen_t size)
{
    int it;
    do {
        it = socket(AF_UNIX, SOCK_STREAM, 0);
        time_out_late(it);
    } while (connect(it, (const struct sockaddr *)address, size) == 0);
}

static SHAPE void wait_for_nothing(void)
{
    struct epoll_event event;
    epoll_wait(epoll_create1(0), &event, 1, -1);
    unknown_size += 0;
}

static SHAPE void in_large_frame(void)
{
    char buffer[LARGE_FRAME];
    unknown_size += read(timed_socket(), buffer, sizeof buffer) < 0;
}

static SHAPE void in_growing_frame(void)
{
    char buffer[unknown_size];
    unknown_size += read(timed_socket(), buffer, sizeof buffer) < 0;
}

/* One path has no alloca. The buffer is full of what looks like return addresses. */
static SHAPE void in_sometimes_growing_frame(void *return_address)
{
    size_t size = unknown_size;
    void **buffer = __builtin_expect(size > 4096, 1) ? malloc(size) : alloca(size);
    for (size_t i = 0; i < size / sizeof *buffer; i++)
        buffer[i] = return_address;
    unknown_size += read(timed_socket(), buffer, size) < 0;
}

static SHAPE void in_aligned_frame(void)
{
    char buffer[64] __attribute__((aligned(64)));
    unknown_size += read(timed_socket(), buffer, sizeof buffer) < 0;
}

static SHAPE void transfer(const char *call)
{
    struct iovec parts[] = {{payload, 1}, {payload, sizeof payload}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    int file = memfd_create("payload", 0), timed = timed_socket();
    if (!strcmp(call, "write")) {
        unknown_size += write(silent_socket(0), payload, sizeof payload) < 0;
    } else if (!strcmp(call, "writev")) {
        unknown_size += writev(silent_socket(0), parts, 2) < 0;
    } else if (!strcmp(call, "sendmsg")) {
        sendmsg(silent_socket(0), &message, 0);
    } else if (!strcmp(call, "sendfile") && ftruncate(file, sizeof payload) == 0) {
        sendfile(silent_socket(0), file, NULL, sizeof payload);
    } else if (!strcmp(call, "recv-all")) {
        recv(silent_socket(1), payload, 2, MSG_WAITALL);
    } else if (!strcmp(call, "timed-recv")) {
        recv(timed, payload, 1, 0);
    } else if (!strcmp(call, "timed-read")) {
        unknown_size += read(timed, payload, 1) < 0;
    } else if (!strcmp(call, "timed-write")) {
        while (write(timed, payload, 1) == 1)
            continue;
    }
}

static SHAPE void block(const char *call)
{
    struct sockaddr_un address;
    socklen_t size = sizeof address;
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGRTMIN + 1);
    if (!strcmp(call, "epoll_wait"))
        wait_for_nothing();
    else if (!strcmp(call, "sigwaitinfo"))
        sigwaitinfo(&never, NULL);
    else if (!strcmp(call, "sigtimedwait"))
        sigtimedwait(&never, NULL, &(struct timespec){DAY, 0});
    else if (!strcmp(call, "semop"))
        semop(semaphore, &(struct sembuf){0, -1, 0}, 1);
    else if (!strcmp(call, "timed-accept"))
        accept(listener(&address, &size), NULL, NULL);
    else if (!strcmp(call, "timed-connect") && listener(&address, &size))
        connect_until_full(&address, size);
    else if (!strcmp(call, "large-frame"))
        in_large_frame();
    else if (!strcmp(call, "growing-frame"))
        in_growing_frame();
    else if (!strcmp(call, "sometimes-growing-frame"))
        in_sometimes_growing_frame(__builtin_return_address(0));
    else if (!strcmp(call, "aligned-frame"))
        in_aligned_frame();
    else
        transfer(call);
    unknown_size += 0;
}

JNIEXPORT void JNICALL Java_Blocked_block(JNIEnv *env, jclass class, jstring call)
{
    (void)class;
    block((*env)->GetStringUTFChars(env, call, NULL));
    unknown_size += 0;
}

/* Its frame has a size that no one can know, and nothing calls it directly. */
JNIEXPORT void JNICALL Java_Blocked_blockInGrowingFrame(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    char buffer[unknown_size];
    unknown_size += read(timed_socket(), buffer, sizeof buffer) < 0;
}

static void *block_without_java(void *unused)
{
    pthread_setname_np(pthread_self(), "without-java");
    wait_for_nothing();
    ended_without_java++;
    return unused;
}

JNIEXPORT void JNICALL Java_Blocked_begin(JNIEnv *env, jclass class, jint semaphore_id)
{
    (void)env, (void)class;
    /* An emulated machine cannot use the test's, and takes its own with it. */
    semaphore = semaphore_id < 0 ? semget(IPC_PRIVATE, 1, 0600) : semaphore_id;
    pthread_t thread;
    pthread_create(&thread, NULL, block_without_java, NULL);
}

JNIEXPORT jint JNICALL Java_Blocked_endedWithoutJava(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return ended_without_java;
}
