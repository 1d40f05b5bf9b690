/* The native half of Restless.java. */
#include <jni.h>

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

JNIEXPORT jboolean JNICALL Java_Restless_nap(JNIEnv *env, jclass class, jint microseconds)
{
    (void)env, (void)class;
    static __thread int timer, poller;
    struct epoll_event event = {.events = EPOLLIN};
    if (!poller) {
        timer = timerfd_create(CLOCK_MONOTONIC, 0);
        poller = epoll_create1(0);
        epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event);
    }
    struct itimerspec once = {.it_value.tv_nsec = 1000L * microseconds};
    if (timerfd_settime(timer, 0, &once, NULL) != 0)
        abort();
    return epoll_wait(poller, &event, 1, -1) == 1;
}
