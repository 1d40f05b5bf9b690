/* Traces of a target's code, for the unwinders. */
#pragma once

#include "cpu/instruction.h"
#include "cpu/trace.h"
#include "vm/vm.h"

/* trace_from, over the target's memory. */
bool trace_target(struct vm *vm, const struct registers *start, struct range code,
                  enum trace_verdict (*visit)(void *, enum trace_event, const struct trace *),
                  void *visitor);

/* Decodes the instruction at an address, which may be the last in its mapping. */
bool instruction_at(struct vm *vm, addr_t address, struct instruction *instruction);

/* Whether an address could be a return address: it is in code, just after a call. */
bool follows_call(struct vm *vm, addr_t address);
/* The same, for a direct call to that function. */
bool follows_call_to(struct vm *vm, addr_t address, addr_t function);

/* Where code that has just been called, or has undone its frame, returns to. 0 if not known. */
addr_t fresh_return_address(struct vm *vm, const struct registers *registers);
/* The same at a point of a trace. */
addr_t traced_return_address(struct vm *vm, const struct trace *trace);
