#include "java/variable_table.h"

#include "base/map.h"
#include "base/text.h"
#include "java/bytecode.h"
#include "java/descriptor.h"
#include "java/flow/origins.h"

#include <stdlib.h>

struct store {
    uint32_t slot;
    uint32_t end; /* the bci at which the slot has the new value */
    bool wide;
};

/* A loop that is entered by a jump to its test, which follows its body. */
struct loop {
    uint32_t test, end; /* the end is 0 until a branch back to the body is found */
};

struct checking {
    struct arena *scratch;
    const variable_table *parameters;
    uint32_t parameter_slots;
    variable_table rows;
    LIST(struct store) stores; /* by slot, then bci */
    struct map loops;          /* by the bci of the body */
};

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct java_variable *a = left, *b = right;
    return compare_numbers(a->slot, b->slot)
               ?: compare_numbers(a->start_bci, b->start_bci) ?: strcmp(a->name, b->name);
}

static int compare_stores(const void *left, const void *right)
{
    const struct store *a = left, *b = right;
    return compare_numbers(a->slot, b->slot) ?: compare_numbers(a->end, b->end);
}

static void sort_rows(variable_table *rows)
{
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
}

static uint32_t end_of(const struct java_variable *row)
{
    return row->start_bci + row->length;
}

static void set_range(struct java_variable *row, uint32_t start, uint32_t end)
{
    row->start_bci = start;
    row->length = end > start ? end - start : 0;
}

static enum java_type stack_type_of(const struct java_variable *variable)
{
    return java_stack_type(java_type_of(variable->descriptor));
}

static bool is_same_variable(const struct java_variable *a, const struct java_variable *b)
{
    return a->slot == b->slot && equals(a->name, b->name) && stack_type_of(a) == stack_type_of(b);
}

static void note_loop(struct checking *in, const struct bytecode *at, enum action action)
{
    uint32_t next = at->bci + at->length;
    if (action == ACTION_GOTO && at->target > next) {
        struct loop loop = {.test = at->target};
        map_put(in->scratch, &in->loops, next, arena_copy(in->scratch, &loop, sizeof loop));
    } else if (action == ACTION_IF) {
        struct loop *loop = map_get(&in->loops, at->target);
        if (loop && loop->test <= at->bci)
            loop->end = next;
    }
}

static void scan_code(struct checking *in, const struct java_code *code)
{
    struct bytecode at;
    for (uint32_t bci = 0; bytecode_decode(code->bytes, code->size, bci, &at); bci += at.length) {
        const struct opcode_info *info = &opcode_table[at.opcode];
        if (info->action == ACTION_STORE || info->action == ACTION_INCREMENT)
            LIST_ADD(in->scratch, &in->stores,
                     (struct store){at.local, bci + at.length, java_type_slots(info->type) == 2});
        note_loop(in, &at, info->action);
    }
    if (in->stores.count)
        qsort(in->stores.items, in->stores.count, sizeof(struct store), compare_stores);
}

/* The first store to the slot that ends at `bci` or later in the code; or NULL. */
static const struct store *next_store(const struct checking *in, uint32_t slot, uint32_t bci)
{
    struct store wanted = {.slot = slot, .end = bci};
    size_t low = 0, high = in->stores.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_stores(&in->stores.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < in->stores.count && in->stores.items[low].slot == slot ? &in->stores.items[low]
                                                                        : NULL;
}

/* Of two variables that claim one slot from one instruction on, either may be the wrong one. */
static void drop_rivals(variable_table *rows)
{
    size_t kept = 0;
    for (size_t first = 0, end; first < rows->count; first = end) {
        struct java_variable row = rows->items[first];
        bool agreed = true;
        for (end = first + 1; end < rows->count && rows->items[end].slot == row.slot &&
                              rows->items[end].start_bci == row.start_bci;
             end++) {
            agreed &= is_same_variable(&row, &rows->items[end]);
            row.length = (uint32_t)max_u64(row.length, rows->items[end].length);
        }
        if (agreed)
            rows->items[kept++] = row;
    }
    rows->count = kept;
}

/* An agent that adds code to the start of a method leaves its parameters' rows to start after it.
 */
static void extend_to_entry(struct checking *in)
{
    uint32_t start = UINT32_MAX;
    LIST_EACH (row, &in->rows)
        if (row->slot < in->parameter_slots)
            start = (uint32_t)min_u64(start, row->start_bci);
    LIST_EACH (store, &in->stores)
        if (store->slot < in->parameter_slots && store->end <= start)
            return;
    LIST_EACH (row, &in->rows)
        if (row->slot < in->parameter_slots && row->start_bci == start)
            set_range(row, 0, end_of(row));
}

static bool is_entry_row(const struct checking *in, const struct java_variable *row)
{
    return row->start_bci == 0 && row->slot < in->parameter_slots;
}

/* Types may differ harmlessly, as after erasure or renaming, but not by being a neighbour's. */
static bool may_name(const struct checking *in, const struct java_variable *row,
                     const struct java_variable *parameter)
{
    static const char object[] = "Ljava/lang/Object;";
    if (stack_type_of(row) != stack_type_of(parameter))
        return false;
    bool same_type = equals(row->descriptor, parameter->descriptor);
    if (equals(parameter->name, "this") && equals(row->name, "this"))
        return true;
    /* A tool that makes a method static, or the reverse, may rename the receiver or forget it. */
    if (same_type || equals(parameter->name, "this") || equals(row->name, "this"))
        return same_type;
    if (equals(row->descriptor, object) || equals(parameter->descriptor, object))
        return true;
    LIST_EACH (other, in->parameters)
        if (equals(row->descriptor, other->descriptor))
            return false;
    return true;
}

static bool agrees_with_descriptor(const struct checking *in)
{
    const struct java_variable *parameter = in->parameters->items;
    LIST_EACH (row, &in->rows) {
        if (!is_entry_row(in, row))
            continue;
        while (parameter->slot < row->slot &&
               parameter + 1 < in->parameters->items + in->parameters->count)
            parameter++;
        if (parameter->slot != row->slot || !may_name(in, row, parameter))
            return false;
    }
    return true;
}

/* Clojure gives a parameter its number for a slot, though a long or a double takes two. */
static bool renumber_parameters(struct checking *in)
{
    size_t count = 0;
    LIST_EACH (row, &in->rows) {
        if (!is_entry_row(in, row))
            continue;
        if (row->slot != count || count == in->parameters->count ||
            !may_name(in, row, &in->parameters->items[count]))
            return false;
        row->slot = in->parameters->items[count++].slot;
    }
    sort_rows(&in->rows);
    return count == in->parameters->count;
}

/* A row for a slot that is only ever the second half of a value shows that slots are miscounted. */
static bool agrees_with_stores(const struct checking *in)
{
    struct map second_halves = {0};
    LIST_EACH (store, &in->stores)
        if (store->wide)
            map_put(in->scratch, &second_halves, store->slot + 1, store);
    LIST_EACH (row, &in->rows)
        if (row->slot >= in->parameter_slots && map_get(&second_halves, row->slot) &&
            !next_store(in, row->slot, 0))
            return false;
    return true;
}

/* As Eclipse compiles `while ((line = next()) != null)`: the first row comes before the store. */
static bool is_set_by_loop_test(const struct checking *in, const struct java_variable *row)
{
    const struct loop *loop = map_get(&in->loops, row->start_bci);
    const struct store *store = loop ? next_store(in, row->slot, loop->test + 1) : NULL;
    return store && store->end < loop->end;
}

/*
 * A slot holds one variable's value until it is given the next one's, whatever their rows say.
 * A variable that has had a row before may have been given its value on another path.
 */
static void hand_over(const struct checking *in, struct java_variable *old,
                      struct java_variable *next, bool seen_before)
{
    uint32_t change = next->start_bci;
    if (!seen_before && !is_set_by_loop_test(in, next)) {
        uint32_t earliest = (uint32_t)min_u64(end_of(old), next->start_bci);
        const struct store *store = next_store(in, next->slot, earliest);
        change = store ? store->end : UINT32_MAX;
        set_range(next, (uint32_t)max_u64(next->start_bci, change), end_of(next));
    }
    if (next->length)
        set_range(old, old->start_bci, (uint32_t)min_u64(end_of(old), change));
}

static variable_table without_overlaps(struct arena *arena, struct checking *in)
{
    variable_table table = {0};
    struct map seen = {0};
    LIST_EACH (row, &in->rows) {
        struct java_variable *last = table.count ? &table.items[table.count - 1] : NULL;
        uint64_t key = hash_text(row->slot, row->name);
        if (last && is_same_variable(last, row) && row->start_bci <= end_of(last)) {
            set_range(last, last->start_bci, (uint32_t)max_u64(end_of(last), end_of(row)));
            continue;
        }
        if (last && last->slot == row->slot) {
            set_range(row, (uint32_t)max_u64(row->start_bci, last->start_bci), end_of(row));
            hand_over(in, last, row, map_get(&seen, key));
        }
        if (row->length) {
            map_put(in->scratch, &seen, key, row);
            LIST_ADD(arena, &table, *row);
        }
    }
    return table;
}

variable_table check_variable_table(struct arena *arena, const variable_table *parameters,
                                    const struct java_code *code)
{
    SCRATCH_ARENA(scratch);
    struct checking in = {.scratch = &scratch, .parameters = parameters};
    LIST_EACH (parameter, parameters)
        in.parameter_slots += java_type_slots(java_type_of(parameter->descriptor));
    LIST_EACH (given, &code->variables) {
        struct java_variable row = *given;
        set_range(&row, row.start_bci,
                  (uint32_t)min_u64((uint64_t)row.start_bci + row.length, code->size));
        if (row.length && *row.name && descriptor_skip(row.descriptor))
            LIST_ADD(&scratch, &in.rows, row);
    }
    if (!in.rows.count)
        return (variable_table){0};
    scan_code(&in, code);
    sort_rows(&in.rows);
    drop_rivals(&in.rows);
    extend_to_entry(&in);
    bool trusted =
        (agrees_with_descriptor(&in) || renumber_parameters(&in)) && agrees_with_stores(&in);
    return trusted ? without_overlaps(arena, &in) : (variable_table){0};
}
