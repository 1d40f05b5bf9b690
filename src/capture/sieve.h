/*
 * Finds the bytes that an answer needs. A stack walk also reads memory that it turns out not to
 * use: saved registers, which hold the program's data, and words that it probed while guessing. So
 * each walk is repeated with some reads made to fail, and a read is kept only if the answer changes
 * without it.
 */
#pragma once

#include "base/byte_set.h"
#include "target/redaction.h"
#include "vm/vm.h"

struct sieve {
    struct arena *arena;
    struct byte_set *kept;
    struct read_filter filter; /* keeps every read that is made outside the functions below */
    struct map verdicts;       /* whether earlier walks needed a group of reads, by its key */
    struct map registers;      /* by a walk's first sp: a mask of the registers that it needs */
    struct sifting *current;
};

void sieve_init(struct sieve *sieve, struct arena *arena, struct byte_set *kept);
/* As unwind, for supervise_walks. The context is the sieve. */
void sieve_walk(void *context, struct vm *vm, struct walk *walk);
/* Keeps the bytes that `answer` needs to return the same value again. */
void sieve_answer(struct sieve *sieve, uint64_t (*answer)(void *context), void *context);
/* Those of a thread's registers that its walk needs. */
struct registers sieve_registers(const struct sieve *sieve, const struct cpu *cpu,
                                 const struct registers *registers);
