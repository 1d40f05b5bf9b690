#include "vm/frame.h"

#include "cpu/cpu.h"

struct frame *walk_add_frame(struct walk *walk, enum frame_kind kind)
{
    /* Built in place: this runs for every frame. */
    frame_list *frames = &walk->frames;
    if (frames->count == frames->capacity)
        frames->items =
            list_grow(walk->scratch, frames->items, sizeof *frames->items, &frames->capacity);
    static const struct frame blank = {.bci = NO_BCI};
    struct frame *frame = &frames->items[frames->count++];
    *frame = blank;
    frame->kind = kind;
    frame->pc = register_get(&walk->registers, walk->cpu->pc);
    frame->sp = register_get(&walk->registers, walk->cpu->sp);
    frame->registers = registers_pack(walk->arena, &walk->registers);
    frame->interrupted = walk->interrupted;
    return frame;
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
