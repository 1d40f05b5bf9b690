/* Finds the code that a user means by a name or an address. */
#pragma once

#include "analysis/code/machine_code.h"

typedef LIST(struct listing) listing_list;

bool find_code_at(struct vm *vm, addr_t address, bool bytecode, listing_list *listings,
                  struct error *error);

/* `name` is "pkg.Class.method", with or without a descriptor. On success there is at least one. */
bool find_methods_named(struct vm *vm, const char *name, method_list *methods, struct error *error);

/* `name` is "pkg.Class.method", with or without a descriptor, or a native symbol. */
bool find_code_named(struct vm *vm, const char *name, bool bytecode, listing_list *listings,
                     struct error *error);
