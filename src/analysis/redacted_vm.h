/* A VM as a redacted capture has it: what was removed is said to be so, and is not looked for. */
#pragma once

#include "target/redaction.h"
#include "vm/vm.h"

/* Replaces the operations that would read the program's data. */
void redact_operations(struct vm *vm);
/* Has `walk_instead` take each of such a VM's walks from unwind(). */
void supervise_walks(struct vm *vm, void (*walk_instead)(void *, struct vm *, struct walk *),
                     void *context);
/* False unless it has. */
bool walk_supervised(struct vm *vm, struct walk *walk);
/* Of a VM that still has its data. Texts are in the arena. */
struct redaction redaction_of(struct vm *vm, struct arena *arena, bool crash_has_message);
