/* Lines as a class's source map has them. It is copied while the target is paused, and parsed
 * later. */
#pragma once

#include "java/source_map.h"
#include "vm/vm.h"

/* For back ends. Nothing is read yet. A `size` of 0 means that the text ends at a zero byte. */
struct debug_extension *debug_extension_at(struct vm *vm, addr_t address, uint32_t size);

/* For vm_line, so that whoever has a line of the class can map it without reading the target. */
void debug_extension_copy(struct vm *vm, struct debug_extension *extension);

/* Maps what vm_line gave. NULL if there is no map, or it only repeats the class's file and line. */
const struct mapped_line *vm_mapped_line(struct vm *vm, const struct java_method *method, int line);
