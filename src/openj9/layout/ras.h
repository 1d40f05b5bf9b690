/* J9RAS: the record that OpenJ9 leaves for dump readers. It leads to the blob and to the VM. */
#pragma once

#include "openj9/j9.h"

/* Finds the record, resolves the layout from its blob, and finds the J9JavaVM. The library may be
 * NULL. */
bool j9_find_vm(struct j9 *j9, struct module *library, struct error *error);
const char *j9_version(struct j9 *j9);
bool j9_is_forked_dump(struct j9 *j9);
bool j9_fatal_error(struct vm *vm, struct vm_fatal_error *fatal);
bool j9_find_jni_fatal_error(struct j9 *j9, struct vm_fatal_error *fatal);

/* A hexadecimal value of the crash report that the VM prints, as in "Signal_Number=0000000b". */
bool crash_report_value(const char *report, const char *name, uint64_t *value);
