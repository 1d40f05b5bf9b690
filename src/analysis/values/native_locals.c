#include "analysis/values/native_locals.h"

#include "base/text.h"
#include "native/module.h"

#include <limits.h>

enum {
    RED_ZONE = 128,
    KEPT_FRAME_SIZE = 16 << 10,
    MAX_PIECED_SIZE = 4096,
    MAX_CALLERS = 4, /* through which an argument is followed */
    MAX_BASES = 256,
    MAX_MEMBERS = 1 << 16,
};

static const char *const doubts[DOUBT_COUNT] = {
    [DOUBT_UNSET] = "it may not have been set yet",
    [DOUBT_UNTRACKED] = "the compiler did not track it to here",
    [DOUBT_COMPUTED] = "worked out by the compiler's formula, which can be wrong",
};

/* One frame, as its expressions see it. */
struct activation {
    struct vm *vm;
    const struct frame *frame, *end_of_frames;
    const struct code_site *site;
    struct registers registers;
    struct expression_frame values;
    int callers_left;
    /* Of the variable that is being read. */
    bool used_caller;
    enum doubt doubt;
};

void keep_native_frame(struct vm *vm, const struct frame *frame)
{
    if (frame->end > frame->sp)
        target_prefetch(
            vm->target,
            (struct range){frame->sp, min_u64(frame->end, frame->sp + KEPT_FRAME_SIZE)});
}

static bool is_in_frame(const struct frame *frame, addr_t address)
{
    return address >= frame->sp - RED_ZONE && address < frame->end;
}

static bool is_load(unsigned atom)
{
    return atom == DW_OP_deref || atom == DW_OP_deref_size || atom == DW_OP_deref_type;
}

/*
 * More than fetching a value and cutting it to size. Compilers get about one such formula in a
 * hundred wrong, mostly by taking a narrow value for a whole word.
 */
static bool is_formula(struct expression piece)
{
    for (size_t i = 1; i < piece.count; i++) {
        unsigned atom = piece.operations[i].atom;
        if (i + 1 < piece.count && piece.operations[i + 1].atom == DW_OP_and &&
            atom >= DW_OP_const1u && atom <= DW_OP_consts)
            i++;
        else if (!is_load(atom) && atom != DW_OP_convert && atom != DW_OP_stack_value)
            return true;
    }
    return false;
}

static bool find_argument(void *context, uint64_t key, uint64_t *value);

static void activate(struct activation *it, struct vm *vm, const struct frame *frame,
                     const struct frame *end_of_frames, int callers_left)
{
    addr_t pc = frame_lookup_pc(frame), base;
    *it = (struct activation){vm, frame, end_of_frames, native_site_at(vm->native, pc),
                              .callers_left = callers_left};
    if (it->site->lack)
        return;
    uint64_t word;
    for (unsigned i = 0; i < vm->cpu->register_count; i++)
        if (packed_register(&frame->registers, i, &word))
            register_set(&it->registers, i, word);
    it->values = (struct expression_frame){.target = vm->target,
                                           .cpu = vm->cpu,
                                           .registers = &it->registers,
                                           .cfa = frame->end,
                                           .bias = module_bias(native_module_at(vm->native, pc)),
                                           .argument = find_argument,
                                           .context = it};
    /* Before a frame pointer is set, and after it is restored, it is the caller's. */
    if (evaluate_dwarf(&it->values, it->site->frame_base, &base) && base >= frame->sp &&
        (!frame->end || base <= frame->end))
        it->values.base = base;
}

/* After a tail call, the caller's arguments are those of another function. */
static bool calls(const struct activation *caller, addr_t entry)
{
    const struct code_site *site = caller->site;
    struct vm *vm = caller->vm;
    struct native_symbol symbol;
    addr_t pointer;
    if (site->callee)
        return site->callee + caller->values.bias == entry;
    if (site->callee_name)
        return native_symbol_at(vm->native, entry, &symbol) && symbol.range.start == entry &&
               equals(symbol.name, readable_name(&vm->arena, site->callee_name));
    return evaluate_dwarf(&caller->values, site->callee_pointer, &pointer) && pointer == entry;
}

static bool find_argument(void *context, uint64_t key, uint64_t *value)
{
    struct activation *it = context, caller;
    const struct frame *next = it->frame + 1;
    if (!it->callers_left || it->site->may_jump_again || next == it->end_of_frames ||
        next->kind != FRAME_NATIVE || it->frame->gap_follows)
        return false;
    activate(&caller, it->vm, next, it->end_of_frames, it->callers_left - 1);
    if (caller.site->lack || !calls(&caller, it->site->entry + it->values.bias))
        return false;
    it->used_caller = true;
    LIST_EACH (argument, &caller.site->arguments) {
        if (argument->key != key || !evaluate_dwarf(&caller.values, argument->value, value))
            continue;
        if (caller.doubt || is_formula(argument->value))
            it->doubt = DOUBT_COMPUTED;
        return true;
    }
    return false;
}

/* Sets `word` to the piece's address, if that is its location, and otherwise to its value. */
static struct value_location locate(struct activation *it, struct expression piece, uint64_t *word)
{
    uint64_t number;
    if (!evaluate_dwarf(&it->values, piece, word))
        return (struct value_location){LOCATION_NONE};
    const Dwarf_Op *last = &piece.operations[piece.count - 1];
    if (names_register(last, &number))
        return (struct value_location){LOCATION_REGISTER, register_of_dwarf(it->vm->cpu, number),
                                       0};
    if (last->atom == DW_OP_stack_value || last->atom == DW_OP_implicit_value)
        return (struct value_location){.kind = LOCATION_CONSTANT};
    return (struct value_location){.kind = LOCATION_MEMORY, .address = *word};
}

/* Clang 14 leaves out the load from a spill slot, and so computes a number from its address. */
static struct expression with_missing_loads(struct activation *it, struct expression piece)
{
    LIST(Dwarf_Op) mended = {0};
    for (size_t i = 0; i < piece.count; i++) {
        const Dwarf_Op *operation = &piece.operations[i];
        uint64_t address;
        if (operation->atom == OP_JUMP || operation->atom == OP_JUMP_IF)
            return piece;
        LIST_ADD(&it->vm->arena, &mended, *operation);
        if ((operation->atom == DW_OP_fbreg ||
             (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)) &&
            i + 1 < piece.count && !is_load(operation[1].atom) &&
            evaluate_dwarf(&it->values, (struct expression){operation, 1}, &address) &&
            is_in_frame(it->frame, address))
            LIST_ADD(&it->vm->arena, &mended, (Dwarf_Op){.atom = DW_OP_deref});
    }
    return (struct expression){mended.items, mended.count};
}

static void join_pieces(struct activation *it, struct expression all, struct native_value *value)
{
    uint64_t size = value->type->size, done = 0, word;
    uint8_t *bytes = arena_alloc(&it->vm->arena, 2 * size), *known = bytes + size;
    for (size_t start = 0, end = 0; start < all.count && done < size; start = ++end) {
        while (end < all.count && all.operations[end].atom != DW_OP_piece)
            end++;
        uint64_t length = min_u64(end < all.count ? all.operations[end].number : size, size - done);
        struct expression piece = {all.operations + start, end - start};
        size_t stated = piece.count;
        bool is_computed = stated && piece.operations[stated - 1].atom == DW_OP_stack_value;
        bool may_be_address =
            value->type->kind == TYPE_POINTER || (length == WORD_SIZE && stated == 2);
        if (is_computed && !may_be_address)
            piece = with_missing_loads(it, piece);
        struct value_location place = locate(it, piece, &word);
        if (is_computed && place.kind && (piece.count != stated || is_formula(piece)))
            it->doubt = DOUBT_COMPUTED;
        if (place.kind == LOCATION_MEMORY) {
            memset(known + done, target_read(it->vm->target, word, bytes + done, length), length);
        } else if (place.kind != LOCATION_NONE) {
            memcpy(bytes + done, &word, min_u64(length, sizeof word));
            memset(known + done, true, min_u64(length, sizeof word));
        }
        if (length == size && place.kind == LOCATION_REGISTER)
            value->location = place;
        done += length;
    }
    value->bytes = bytes;
    value->known = known;
    value->status = memchr(known, true, size) ? VALUE_LIVE : VALUE_OPTIMIZED_OUT;
}

void mark_as_late(enum value_status *status, const char **reason)
{
    if (*status != VALUE_LIVE && *status != VALUE_ENTRY)
        return;
    *status = VALUE_STALE;
    *reason = *reason ?: "read after the pause";
}

static bool has_pieces(struct expression location)
{
    return location.count && location.operations[location.count - 1].atom == DW_OP_piece;
}

static struct native_value read_variable(struct activation *it,
                                         const struct native_variable *variable)
{
    struct native_value value = {.name = variable->name,
                                 .type = variable->type,
                                 .status = VALUE_OPTIMIZED_OUT,
                                 .parameter = variable->parameter};
    uint64_t late_reads = target_facts(it->vm->target)->late_reads, word;
    it->used_caller = false;
    it->doubt = variable->doubt;
    struct value_location place = has_pieces(variable->location)
                                      ? (struct value_location){LOCATION_NONE}
                                      : locate(it, variable->location, &word);
    if (place.kind == LOCATION_MEMORY) {
        value.location = place;
        value.status = VALUE_LIVE;
    } else if (value.type->size && value.type->size <= MAX_PIECED_SIZE) {
        join_pieces(it, variable->location, &value);
    }
    if (value.status != VALUE_LIVE)
        return value;
    bool has_slot = place.kind == LOCATION_MEMORY && is_in_frame(it->frame, place.address);
    if (has_slot && it->site->in_prologue && it->frame->interrupted)
        it->doubt = DOUBT_UNSET;
    if (it->doubt) {
        value.status = VALUE_STALE;
        value.reason = doubts[it->doubt];
    } else if (it->used_caller) {
        value.status = VALUE_ENTRY;
    }
    if (target_facts(it->vm->target)->late_reads != late_reads)
        mark_as_late(&value.status, &value.reason);
    return value;
}

/* As in C++, a reference is what it refers to. */
static struct native_value referent_of(struct native_value value)
{
    if (value.type->kind != TYPE_POINTER || !equals(value.type->tag, REFERENCE_TAG))
        return value;
    struct native_value referent = native_element(value, 0);
    referent.name = value.name;
    referent.parameter = value.parameter;
    return referent;
}

const struct native_frame *read_native_frame(struct vm *vm, const struct thread *thread,
                                             size_t index)
{
    const frame_list *frames = &thread->frames;
    struct activation it;
    activate(&it, vm, &frames->items[index], frames->items + frames->count, MAX_CALLERS);
    struct native_frame *frame = ARENA_NEW(&vm->arena, struct native_frame);
    size_t count = it.site->functions.count;
    *frame = (struct native_frame){vm, thread, it.site,
                                   ARENA_ARRAY(&vm->arena, native_value_list, count)};
    for (size_t i = 0; i < count && !it.site->lack; i++) {
        LIST_EACH (variable, &it.site->functions.items[i].variables) {
            struct native_value value = read_variable(&it, variable);
            value.frame = frame;
            LIST_ADD(&vm->arena, &frame->variables[i], referent_of(value));
        }
    }
    return frame;
}

static bool has_value(const struct native_value *value)
{
    return value->status != VALUE_OPTIMIZED_OUT && value->status != VALUE_UNREADABLE;
}

bool native_bytes(struct native_value *value, void *buffer, size_t size)
{
    struct target *target = value->frame->vm->target;
    uint64_t late_reads = target_facts(target)->late_reads;
    if (!has_value(value))
        return false;
    if (value->bytes) {
        if (!memchr(value->known, false, size))
            return memcpy(buffer, value->bytes, size);
        value->status = VALUE_OPTIMIZED_OUT;
        value->reason = NULL;
        return false;
    }
    addr_t address = value->location.address;
    if (!target_read(target, address, buffer, size)) {
        value->status = VALUE_UNREADABLE;
        value->reason = arena_format(
            &value->frame->vm->arena, "the memory at " ADDR_FORMAT " is %s", address,
            target_mapping_at(target, address) ? target_absence(target) : "not mapped");
    }
    if (target_facts(target)->late_reads != late_reads)
        mark_as_late(&value->status, &value->reason);
    return has_value(value);
}

static size_t stored_size(const struct native_value *value)
{
    return value->bits ? ((size_t)value->first_bit + value->bits + CHAR_BIT - 1) / CHAR_BIT
                       : value->type->size;
}

bool native_integer(struct native_value *value, uint64_t *integer)
{
    enum { WORD_BITS = CHAR_BIT * sizeof *integer };
    unsigned __int128 raw = 0;
    uint64_t bits = value->bits ?: value->type->size * CHAR_BIT;
    if (!bits || bits > WORD_BITS || stored_size(value) > sizeof raw) {
        value->status = VALUE_UNREADABLE;
        value->reason = "its type is not understood";
    }
    if (!native_bytes(value, &raw, stored_size(value)))
        return false;
    uint64_t spare = WORD_BITS - bits, high = (uint64_t)(raw >> value->first_bit) << spare;
    *integer =
        value->type->kind == TYPE_SIGNED ? (uint64_t)((int64_t)high >> spare) : high >> spare;
    return true;
}

/* `part` has its type and bits. */
static struct native_value part_at(const struct native_value *whole, struct native_value part,
                                   uint64_t offset)
{
    part.frame = whole->frame;
    part.status = whole->status;
    part.reason = whole->reason;
    uint64_t size = whole->type->size;
    if (whole->location.kind == LOCATION_MEMORY) {
        part.location = whole->location;
        part.location.address += offset;
    } else if (whole->bytes && offset <= size && stored_size(&part) <= size - offset) {
        part.bytes = whole->bytes + offset;
        part.known = whole->known + offset;
    } else if (has_value(whole)) {
        part.status = VALUE_OPTIMIZED_OUT;
    }
    return part;
}

static struct native_value native_member(const struct native_value *whole,
                                         const struct native_member *member)
{
    struct native_value part = {.name = member->name, .type = member->type};
    if (member->bits) {
        part.first_bit = member->value % CHAR_BIT;
        part.bits = (uint8_t)min_u64(member->bits, UINT8_MAX);
    }
    return part_at(whole, part, member->value / CHAR_BIT);
}

struct native_value native_element(struct native_value whole, int64_t index)
{
    struct native_value element = {.type = whole.type->target};
    addr_t address;
    if (whole.type->kind == TYPE_POINTER && native_integer(&whole, &address))
        whole.location = (struct value_location){.kind = LOCATION_MEMORY, .address = address};
    return part_at(&whole, element, (uint64_t)index * element.type->size);
}

static bool add_members(const struct native_value *whole, native_value_list *members, int *bases)
{
    struct vm *vm = whole->frame->vm;
    const native_member_list *declared = type_members(vm->native, whole->type);
    for (size_t i = 0; declared && i < declared->count && members->count < MAX_MEMBERS; i++) {
        struct native_value member = native_member(whole, &declared->items[i]);
        if (!member.name && (member.type->kind != TYPE_STRUCT ||
                             (++*bases < MAX_BASES && add_members(&member, members, bases))))
            continue;
        member.name = member.name ?: member.type->name;
        LIST_ADD(&vm->arena, members, referent_of(member));
    }
    return declared;
}

bool native_members(const struct native_value *whole, native_value_list *members)
{
    int bases = 0;
    return add_members(whole, members, &bases);
}
