#include "vm/absence.h"

bool object_is_absent(struct vm *vm, addr_t address)
{
    uint8_t header[2 * WORD_SIZE];
    return vm->ops->objects.in_heap(vm, address) && target_mapping_at(vm->target, address) &&
           target_copy(vm->target, address, header, sizeof header) < sizeof header;
}

const char *why_no_object(struct vm *vm, addr_t address)
{
    return target_facts(vm->target)->sparse && object_is_absent(vm, address)
               ? target_absence(vm->target)
               : "no readable object is at its address";
}
