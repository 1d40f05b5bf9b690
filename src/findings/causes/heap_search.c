#include "findings/causes/heap_search.h"

#include "base/text.h"
#include "java/descriptor.h"

/* A crash's answer is not to take minutes. */
#define LARGEST_SEARCHED_HEAP (UINT64_C(4) << 30)

static uint64_t mapped_bytes(const struct vm *vm, struct range heap)
{
    uint64_t bytes = 0;
    LIST_EACH (mapping, &target_facts(vm->target)->mappings)
        if (mapping->writable && range_holds(heap, mapping->range.start))
            bytes += mapping->range.end - mapping->range.start;
    return bytes;
}

static bool open_quietly(struct survey *survey, struct vm *vm)
{
    heap_plan_read(&survey->plan, vm);
    const struct heap_map *map = &survey->plan.map;
    if (target_facts(vm->target)->sparse)
        return true;
    if (map->regions.count && (map->is_being_marked || map->condition != HEAP_TO_BE_TRACED))
        return heap_plan_bytes(&survey->plan) <= LARGEST_SEARCHED_HEAP;
    struct error error = {0};
    return mapped_bytes(vm, map->reserved) <= LARGEST_SEARCHED_HEAP &&
           survey_open(survey, vm, (struct progress_sink){0}, &error);
}

bool heap_search_open(struct survey *survey, struct vm *vm)
{
    *survey = (struct survey){.vm = vm};
    if (vm->lost || target_facts(vm->target)->redaction)
        return false;
    MUTE_WARNINGS(vm);
    bool opened = open_quietly(survey, vm);
    survey->plan.worker_count = 1;
    return opened;
}

static void search_pieces(struct heap_plan *plan, object_seeker *seek, void *state)
{
    struct heap_cursor cursor = heap_cursor_open(&plan->shapes);
    ON_OUT_OF_MEMORY(heap_cursor_close, &cursor);
    struct heap_object object;
    for (addr_t at = plan->map.reserved.start; at < plan->map.reserved.end; at += WORD_SIZE) {
        if (!heap_bytes(&cursor.objects, at, WORD_SIZE)) {
            addr_t next = target_gap_end(cursor.objects.target, at);
            at =
                max_u64(at, align_up(min_u64(next, plan->map.reserved.end), WORD_SIZE) - WORD_SIZE);
        } else if (heap_measure(&cursor, at, &object) && object.shape->class) {
            seek(state, &cursor, &object);
        }
    }
    heap_cursor_close(&cursor);
}

struct heap_losses heap_search(struct survey *survey, object_seeker *seek, void *state)
{
    if (!target_facts(survey->vm->target)->sparse)
        return heap_walk(&survey->plan, (struct heap_visitor){seek, state, 0},
                         (struct progress_sink){0});
    search_pieces(&survey->plan, seek, state);
    return (struct heap_losses){0};
}

void keep_findable(struct vm *vm, addr_t object)
{
    uint64_t word;
    for (addr_t offset = 0; offset < OBJECT_HEADER_BYTES; offset += WORD_SIZE)
        target_read(vm->target, object + offset, &word, sizeof word);
}

const char *object_words(struct vm *vm, const struct heap_object *object)
{
    const struct java_class *class = object->shape->class;
    if (!class)
        return arena_format(&vm->arena, "unused space at " ADDR_FORMAT, object->address);
    if (!class->element_type)
        return arena_format(&vm->arena, "%s@" ADDR_FORMAT, class->name, object->address);
    const char *descriptor = descriptor_of_class(&vm->arena, class->name);
    const char *element = descriptor + strspn(descriptor, "[");
    struct text text = {.arena = &vm->arena};
    text_format(&text, "%s[%u]", descriptor_class_name(&vm->arena, element), object->length);
    for (const char *dimension = descriptor + 1; dimension < element; dimension++)
        text_add(&text, "[]");
    text_format(&text, "@" ADDR_FORMAT, object->address);
    return text_string(&text);
}
