/* The seccomp filter that holds a thread in a system call until we have seen that call. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

/* HotSpot writes this to standard output, in one piece, when it begins its error log. */
#define HOTSPOT_CRASH_BANNER "# A fatal error has been detected by the Java Runtime Environment:\n"

typedef struct seccomp_notif held_call;

struct listener {
    int descriptor;
    held_call *calls; /* in shared memory, so that the keeper can answer them if we die */
};

/*
 * Filters this process and all its descendants: writes to standard error (or to every descriptor),
 * the banner, and fatal signals sent to a thread. Returns the listener's descriptor, or -errno;
 * after a failure the process may be filtered all the same, and should end.
 */
int install_filter(bool every_descriptor);
/* Why install_filter gave this errno, and the remedy. */
const char *filter_refusal(int failure);

struct listener listener_open(int descriptor);
void listener_close(struct listener *listener);
/* Whether another call can be held. */
bool listener_has_room(const struct listener *listener);
/* Whether every filtered process is gone. */
bool listener_is_unused(const struct listener *listener);

/* Call it when the descriptor is readable. NULL if the call was interrupted meanwhile. */
held_call *listener_receive(struct listener *listener);
/*
 * End each held call with one of these: `pass` lets the kernel run it, `finish` makes it return
 * `result` without running, and `forget` only frees its slot. A signal or a pause interrupts a held
 * call, and its thread then makes it again; listener_finish returns false in that case.
 */
void listener_pass(struct listener *listener, held_call *call);
bool listener_finish(struct listener *listener, held_call *call, int64_t result);
void listener_forget(held_call *call);

/* Passes the held calls and all later ones, until the listener is unused. */
void listener_pass_all(struct listener *listener);
