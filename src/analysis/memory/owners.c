#include "analysis/memory/owners.h"

#include "analysis/memory/strong_objects.h"
#include "base/text.h"
#include "base/worker.h"
#include "target/reader.h"
#include "vm/members.h"

#include <stdlib.h>

/* Below this, a number that counts something can well be the address of a block too. */
#define LOW_ADDRESSES (UINT64_C(1) << 32)

enum {
    ALIGNMENT_SLACK = 2 * 64 << 10, /* to align a buffer to a page, and to round its mapping up */
    TRACED_STREAM_BYTES = 16 << 20, /* less is not worth a trace of the heap */
    /* A z_stream points to its state, which points back, and to its buffers. */
    STREAM_STATE = 56,
    STATE_WORDS = 24,
    SMALLEST_STREAM_BUFFER = 32 << 10,
    LARGEST_STREAM_BUFFER = 132 << 10,
};

/* Of the holders of one block, the highest is its owner. */
enum rank { ANY_FIELD = 1, STREAM_HANDLE, SEGMENT, BUFFER, STREAM };

struct address_field {
    uint32_t offset;
    uint32_t length_offset, length_size; /* of what it points to; the size is 0 if there is none */
    enum rank rank;
    bool named_so; /* its name says that it is an address */
};

struct holder_class {
    LIST(struct address_field) fields;
    bool is_stream;
};

struct hold {
    struct malloc_block *block;
    addr_t object;
    uint32_t class;
    enum rank rank;
};

typedef LIST(struct hold) hold_list;

struct search {
    struct vm *vm;
    block_list *blocks;
    unsigned header;
    addr_t first_high, end;
    struct holder_class *classes;
    uint32_t *best; /* for each block, the priority of its best hold so far */
    struct searcher *searchers;
    unsigned searcher_count;
};

struct searcher {
    struct search *search;
    struct arena arena;
    hold_list holds, streams;
    char apart[CACHE_LINE_SIZE];
};

static bool names_an_address(const char *name)
{
    static const char *const words[] = {"addr", "ptr",    "pointer", "handle", "peer",
                                        "base", "native", "mem",     "eetop"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

static struct address_field describe_field(struct vm *vm, const struct java_class *class,
                                           const struct java_field *field)
{
    struct address_field described = {field->offset, .rank = ANY_FIELD,
                                      .named_so = names_an_address(field->name)};
    const char *holder = field->holder->name;
    const struct java_field *length = NULL;
    if (equals(holder, "java.nio.Buffer") && equals(field->name, "address")) {
        length = class_field(vm, field->holder, "capacity");
        /* A view of other numbers counts its capacity in those, and has no block of its own. */
        described.rank = class_extends(class, "java.nio.ByteBuffer") ? BUFFER : ANY_FIELD;
    } else if (ends_with(holder, ".NativeMemorySegmentImpl") && equals(field->name, "min")) {
        length = class_field(vm, field->holder, "length");
        described.rank = SEGMENT;
        described.named_so = true;
    } else if (starts_with(holder, "java.util.zip.") && ends_with(holder, "ZStreamRef")) {
        described.rank = STREAM_HANDLE;
    }
    if (length) {
        described.length_offset = length->offset;
        described.length_size = *length->descriptor == JAVA_LONG ? WORD_SIZE : sizeof(uint32_t);
    }
    return described;
}

static bool fits(const struct search *search, const struct malloc_block *block, addr_t address,
                 const struct address_field *field, uint64_t length)
{
    uint64_t offset = address - block->address;
    if (!length)
        return offset <= search->header && offset % CHUNK_ALIGNMENT == 0 && field->rank != BUFFER;
    /* A slice is not the owner, and nor is a freed buffer whose address is in another block now. */
    return offset <= ALIGNMENT_SLACK && length <= block->size - WORD_SIZE - offset &&
           block->size - length <= ALIGNMENT_SLACK;
}

static void add_hold(struct searcher *in, struct hold hold)
{
    struct search *search = in->search;
    uint32_t *best = &search->best[hold.block - search->blocks->items];
    /* The class decides a tie, so that the answer does not depend on the threads' timing. */
    uint32_t priority = (uint32_t)hold.rank << 24 | hold.class;
    for (uint32_t seen = __atomic_load_n(best, __ATOMIC_RELAXED); seen < priority;)
        if (__atomic_compare_exchange_n(best, &seen, priority, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            LIST_ADD(&in->arena, &in->holds, hold);
            return;
        }
}

static inline bool may_be_address(const struct search *search, const struct address_field *field,
                                  addr_t value)
{
    return value < search->end &&
           (value >= search->first_high || (field->named_so && value && value < LOW_ADDRESSES));
}

static void try_field(struct searcher *in, const struct address_field *field, addr_t value,
                      uint64_t length, struct hold hold)
{
    hold.block = block_around(in->search->blocks, value);
    hold.rank = field->rank;
    if (hold.block && fits(in->search, hold.block, value, field, length))
        add_hold(in, hold);
}

static void visit(void *state, struct heap_cursor *cursor, const struct heap_object *object)
{
    struct searcher *in = state;
    if (!object->shape->class)
        return;
    const struct holder_class *class = &in->search->classes[object->shape->index];
    struct hold hold = {.object = object->address, .class = object->shape->index};
    if (class->is_stream)
        LIST_ADD(&in->arena, &in->streams, hold);
    const uint8_t *bytes = class->fields.count
                               ? heap_bytes(&cursor->objects, object->address, object->shape->size)
                               : NULL;
    for (size_t i = 0; bytes && i < class->fields.count; i++) {
        const struct address_field *field = &class->fields.items[i];
        addr_t value = header_uint(bytes, field->offset, WORD_SIZE);
        if (may_be_address(in->search, field, value))
            try_field(in, field, value,
                      header_uint(bytes, field->length_offset, field->length_size), hold);
    }
}

static void try_statics(struct search *search, const struct java_class *class, uint32_t index)
{
    struct vm *vm = search->vm;
    const field_list *fields = vm_fields(vm, class);
    for (size_t i = 0; fields && i < fields->count; i++) {
        const struct java_field *field = &fields->items[i];
        if (!(field->access & ACCESS_STATIC) || *field->descriptor != JAVA_LONG)
            continue;
        struct java_value value = vm->ops->objects.field_value(vm, 0, field);
        struct address_field described = describe_field(vm, class, field);
        if (value.status == VALUE_LIVE && may_be_address(search, &described, value.bits))
            try_field(search->searchers, &described, value.bits, 0,
                      (struct hold){.object = class->address, .class = index});
    }
}

static void read_class(struct search *search, struct arena *arena, const struct object_shape *shape)
{
    const struct java_class *class = shape->class;
    struct holder_class *holder = &search->classes[shape->index];
    holder->is_stream = class_extends(class, "java.util.zip.Deflater") ||
                        class_extends(class, "java.util.zip.Inflater");
    LIST_EACH (field, &member_fields(search->vm, class, ALL_MEMBERS)->list) {
        if (*(*field)->descriptor != JAVA_LONG || (*field)->injected)
            continue;
        struct address_field described = describe_field(search->vm, class, *field);
        if ((uint64_t)described.offset + WORD_SIZE <= shape->size &&
            (uint64_t)described.length_offset + described.length_size <= shape->size &&
            shape->size <= HEAP_WINDOW_SIZE)
            LIST_ADD(arena, &holder->fields, described);
    }
    try_statics(search, class, shape->index);
}

/* A stream keeps its address in a small object of its own, which its cleaner shares. */
static void try_stream(struct search *search, struct hold stream)
{
    static const struct address_field field = {.rank = STREAM};
    struct vm *vm = search->vm;
    struct java_value address =
        object_field(vm, object_reference(vm, stream.object, "zsRef"), "address");
    if (address.status == VALUE_LIVE)
        try_field(search->searchers, &field, address.bits, 0, stream);
}

static void take(struct owner *owner, struct malloc_block *block, const struct residency *residency)
{
    block->is_owned = true;
    owner->bytes += block->size;
    owner->resident_bytes += resident_bytes(residency, chunk_of(block));
}

static void take_stream(const struct search *search, struct owner *owner,
                        const struct malloc_block *stream, const struct residency *residency)
{
    struct reader reader = reader_of(search->vm->target);
    addr_t state = read_pointer(&reader, stream->address + STREAM_STATE);
    struct malloc_block *block = block_around(search->blocks, state);
    if (!block || block->is_owned || read_pointer(&reader, state) != stream->address)
        return;
    take(owner, block, residency);
    for (size_t i = 1; i < STATE_WORDS; i++) {
        addr_t buffer = read_pointer(&reader, state + i * WORD_SIZE);
        block = block_around(search->blocks, buffer);
        if (block && block->address == buffer && !block->is_owned &&
            block->size >= SMALLEST_STREAM_BUFFER && block->size <= LARGEST_STREAM_BUFFER)
            take(owner, block, residency);
    }
}

/* The best first, and those of one object together. */
static int compare_holds(const void *left, const void *right)
{
    const struct hold *a = left, *b = right;
    return (int)b->rank - (int)a->rank ?: (a->class < b->class) - (a->class > b->class)
               ?: (a->object > b->object) - (a->object < b->object);
}

static int largest_first(const void *left, const void *right)
{
    const struct owner *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes) ?: strcmp(a->class->name, b->class->name);
}

struct stream {
    addr_t object;
    struct owner *owner;
    uint64_t bytes;
};

typedef LIST(struct stream) stream_list;

static void count_abandoned(struct survey *survey, const stream_list *streams)
{
    uint64_t bytes = 0;
    LIST_EACH (stream, streams)
        bytes += stream->bytes;
    if (bytes < TRACED_STREAM_BYTES || survey->skipped_bytes)
        return;
    struct address_set strong = {0};
    ON_OUT_OF_MEMORY(address_set_free, &strong);
    if (find_strong_objects(survey, &strong))
        LIST_EACH (stream, streams)
            if (!address_set_has(&strong, stream->object)) {
                stream->owner->abandoned_count++;
                stream->owner->abandoned_bytes += stream->bytes;
            }
    address_set_free(&strong);
}

static owner_list add_up(struct search *search, struct survey *survey, struct arena *scratch,
                         const struct residency *residency)
{
    const class_list *classes = vm_classes(search->vm);
    hold_list holds = {0};
    for (unsigned i = 0; i < search->searcher_count; i++)
        LIST_EACH (hold, &search->searchers[i].holds)
            LIST_ADD(scratch, &holds, *hold);
    if (holds.count)
        qsort(holds.items, holds.count, sizeof *holds.items, compare_holds);
    struct owner *owners = ARENA_ARRAY(scratch, struct owner, classes->count);
    stream_list streams = {0};
    addr_t last_object = 0;
    LIST_EACH (hold, &holds) {
        if (hold->block->is_owned)
            continue;
        struct owner *owner = &owners[hold->class];
        uint64_t before = owner->bytes;
        owner->class = classes->items[hold->class];
        owner->count += hold->object != last_object;
        last_object = hold->object;
        take(owner, hold->block, residency);
        if (hold->rank == STREAM || hold->rank == STREAM_HANDLE) {
            owner->is_stream = true;
            take_stream(search, owner, hold->block, residency);
        }
        if (hold->rank == STREAM)
            LIST_ADD(scratch, &streams,
                     (struct stream){hold->object, owner, owner->bytes - before});
    }
    count_abandoned(survey, &streams);
    owner_list found = {0};
    for (size_t i = 0; i < classes->count; i++)
        if (owners[i].class)
            LIST_ADD(&search->vm->arena, &found, owners[i]);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, largest_first);
    return found;
}

static void close_searchers(struct search *search)
{
    for (unsigned i = 0; i < search->searcher_count; i++)
        arena_clear(&search->searchers[i].arena);
}

owner_list find_owners(struct survey *survey, block_list *blocks, const struct residency *residency,
                       unsigned header)
{
    if (!blocks->count)
        return (owner_list){0};
    SCRATCH_ARENA(scratch);
    struct vm *vm = survey->vm;
    const class_list *classes = vm_classes(vm);
    unsigned count = (unsigned)max_u64(survey->plan.worker_count, 1);
    struct search search = {.vm = vm,
                            .blocks = blocks,
                            .header = header,
                            .first_high = UINT64_MAX,
                            .end = chunk_of(&blocks->items[blocks->count - 1]).end,
                            .classes = ARENA_ARRAY(&scratch, struct holder_class, classes->count),
                            .best = ARENA_ARRAY(&scratch, uint32_t, blocks->count),
                            .searchers = ARENA_ARRAY(&scratch, struct searcher, count),
                            .searcher_count = count};
    ON_OUT_OF_MEMORY(close_searchers, &search);
    for (size_t i = 0; i < blocks->count && search.first_high == UINT64_MAX; i++)
        if (blocks->items[i].address >= LOW_ADDRESSES)
            search.first_high = blocks->items[i].address;
    for (unsigned i = 0; i < count; i++)
        search.searchers[i].search = &search;
    LIST_EACH (class, classes) {
        const struct object_shape *shape = map_get(&survey->plan.shapes.loaded, (*class)->address);
        if (shape && shape->class && !shape->is_array)
            read_class(&search, &scratch, shape);
    }
    struct heap_visitor visitor = {visit, search.searchers, sizeof *search.searchers};
    survey_count_losses(survey, heap_walk(&survey->plan, visitor, survey->progress));
    for (unsigned i = 0; i < count; i++)
        LIST_EACH (stream, &search.searchers[i].streams)
            try_stream(&search, *stream);
    owner_list owners = add_up(&search, survey, &scratch, residency);
    close_searchers(&search);
    return owners;
}
