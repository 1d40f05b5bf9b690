/*
 * What happens when memory runs out. No caller checks an allocation: out_of_memory() undoes what
 * the thread has under way, innermost first, and jumps to its nearest rescue point. What was being
 * built is left half done, fit only to be freed.
 */
#pragma once

#include <errno.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

/* After a jump, nothing is read that has changed since its rescue point was set. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

#define OUT_OF_MEMORY_TEXT "out of memory; raise the memory limit or ask for less at once"

struct rescue_step {
    struct rescue_step *outer;
    void (*undo)(void *); /* NULL at a rescue point */
    void *argument;       /* or its jmp_buf */
};

/* In the other models, a thread's first use allocates, and aborts if it cannot. */
extern __thread struct rescue_step *rescue_steps __attribute__((tls_model("initial-exec")));

static inline void rescue_step_end(const struct rescue_step *step)
{
    rescue_steps = step->outer;
}

/* The static analyzer does not run cleanups, and would take each step to outlive its block. */
static inline void rescue_step_begin(struct rescue_step *step)
{
#ifdef __clang_analyzer__
    (void)step;
#else
    rescue_steps = step;
#endif
}

#define RESCUE_JOIN_(a, b) a##b
#define RESCUE_JOIN(a, b) RESCUE_JOIN_(a, b)
#define RESCUE_STEP(name, undo, argument)                                                          \
    struct rescue_step name                                                                        \
        __attribute__((cleanup(rescue_step_end))) = {rescue_steps, (undo), (argument)};            \
    rescue_step_begin(&name)

/* Calls function(pointer), which must not allocate, if memory runs out before the block ends. */
#define ON_OUT_OF_MEMORY(function, pointer)                                                        \
    _Static_assert(sizeof((function)(pointer), 0), "the types agree");                             \
    RESCUE_STEP(RESCUE_JOIN(undo_, __LINE__), (void (*)(void *))(void (*)(void))(function),        \
                (pointer))

/* For ON_OUT_OF_MEMORY, which passes only pointers. */
void close_descriptor(const int *descriptor);

/* The statement that follows runs if memory runs out before the block ends. It must return. */
#define IF_OUT_OF_MEMORY()                                                                         \
    jmp_buf rescue_jump_;                                                                          \
    RESCUE_STEP(rescue_point_, NULL, rescue_jump_);                                                \
    if (_setjmp(rescue_jump_))

/* Without a rescue point, it ends the program. */
__attribute__((noreturn)) void out_of_memory(void);

/* Wraps a call of another library, whose zero result would pass for "absent" or "damaged". */
#define NEEDING_MEMORY(call)                                                                       \
    ({                                                                                             \
        errno = 0;                                                                                 \
        __auto_type result_ = (call);                                                              \
        if (!result_ && errno == ENOMEM)                                                           \
            out_of_memory();                                                                       \
        result_;                                                                                   \
    })

/*
 * False if memory ran out during work(argument). A worker that allocates runs inside this, and the
 * thread that joins it calls out_of_memory() in its place.
 */
bool within_memory(void (*work)(void *), void *argument);
