/*
 * Finds the bytes that an answer needs. A walk also reads what it turns out not to use: registers
 * that frames saved, which hold the program's data, and words that a guess was tried on. So each
 * walk is repeated with reads failing, and a read is kept only if the answer changes without it.
 */
#pragma once

#include "base/byte_set.h"
#include "target/redaction.h"
#include "vm/vm.h"

struct sieve {
    struct arena *arena;
    struct byte_set *kept;
    struct read_filter filter; /* keeps every read that is made outside the functions below */
    struct map verdicts;       /* on the reads of earlier walks, by what they are to a walk */
    struct map registers;      /* by the sp that a walk began with: the bits of those it needs */
    struct sifting *current;
};

void sieve_init(struct sieve *sieve, struct arena *arena, struct byte_set *kept);
/* As unwind, for supervise_walks. The context is the sieve. */
void sieve_walk(void *context, struct vm *vm, struct walk *walk);
/* Keeps what it takes for `answer` to return what it does now. */
void sieve_answer(struct sieve *sieve, uint64_t (*answer)(void *context), void *context);
/* Those of a thread's registers that its walk needs. */
struct registers sieve_registers(const struct sieve *sieve, const struct cpu *cpu,
                                 const struct registers *registers);
