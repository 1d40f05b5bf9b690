#include "vm/frame.h"

#include "arch/arch.h"

struct frame *walk_add_frame(struct walk *walk, enum frame_kind kind)
{
    LIST_ADD(walk->scratch, &walk->frames,
             (struct frame){
                 .kind = kind,
                 .bci = NO_BCI,
                 .pc = register_get(&walk->registers, walk->arch->pc),
                 .sp = register_get(&walk->registers, walk->arch->sp),
                 .registers = registers_pack(walk->arena, &walk->registers),
                 .interrupted = walk->interrupted,
             });
    return &walk->frames.items[walk->frames.count - 1];
}

void walk_incomplete(struct walk *walk, const char *format, ...)
{
    if (walk->stopped_because)
        return;
    va_list arguments;
    va_start(arguments, format);
    walk->stopped_because = arena_vformat(walk->arena, format, arguments);
    va_end(arguments);
}
