#include "capture/sieve.h"

#include "analysis/stack/unwind.h"
#include "capture/answers.h"

#include <stdlib.h>

/* The most bytes of its own data that a VM puts between two frames. */
enum { LARGEST_GAP = 64 << 10 };

enum verdict { UNKNOWN, NEEDED, SPARE, VARIES };

/* Reads that mean the same, such as one slot in each frame of a recursion. */
struct group {
    uint64_t key;
    bool hidden;
    bool presumed; /* `hidden` was set from an earlier walk's verdict */
};

typedef LIST(struct group *) group_list;

struct read {
    struct range range;
    uint64_t first_count, second_count; /* in the two rounds that hide nothing */
    uint64_t order;                     /* position among the second round's reads */
    struct group *group;                /* NULL if the read is kept without a trial */
};

struct sifting {
    struct sieve *sieve;
    struct arena *arena;
    enum { FIRST_ROUND, SECOND_ROUND, TRIAL } round;
    uint64_t (*answer)(void *context);
    void *context;
    uint64_t truth;
    uint64_t read_count; /* in the second round */
    LIST(struct read *) reads;
    group_list groups;
    struct map reads_by_range, groups_by_key;
};

static uint64_t range_key(struct range range)
{
    return digest_add(range.start, range.end - range.start);
}

static void count_read(struct sifting *sifting, struct range range)
{
    struct read *read = map_get(&sifting->reads_by_range, range_key(range));
    if (!read) {
        read = arena_copy(sifting->arena, &(struct read){.range = range}, sizeof *read);
        map_put(sifting->arena, &sifting->reads_by_range, range_key(range), read);
        LIST_ADD(sifting->arena, &sifting->reads, read);
    }
    if (sifting->round == FIRST_ROUND)
        read->first_count++;
    else if (!read->second_count++)
        read->order = sifting->read_count;
}

static bool admits(void *context, struct range range)
{
    struct sieve *sieve = context;
    struct sifting *sifting = sieve->current;
    if (!sifting) {
        byte_set_add(sieve->kept, range);
        return true;
    }
    sifting->read_count += sifting->round == SECOND_ROUND;
    if (byte_set_has_all(sieve->kept, range))
        return true;
    if (sifting->round != TRIAL) {
        count_read(sifting, range);
        return true;
    }
    const struct read *read = map_get(&sifting->reads_by_range, range_key(range));
    return read && read->group && !read->group->hidden;
}

void sieve_init(struct sieve *sieve, struct arena *arena, struct byte_set *kept)
{
    *sieve = (struct sieve){.arena = arena, .kept = kept, .filter = {admits, sieve}};
}

static struct group *group_for(struct sifting *sifting, uint64_t key)
{
    struct group *group = map_get(&sifting->groups_by_key, key);
    if (!group) {
        group = arena_copy(sifting->arena, &(struct group){.key = key}, sizeof *group);
        map_put(sifting->arena, &sifting->groups_by_key, key, group);
        LIST_ADD(sifting->arena, &sifting->groups, group);
    }
    return group;
}

/*
 * A read made less often in the second round filled a cache of classes or code. Trials use that
 * cache, so they cannot show that the read is needed.
 */
static bool filled_cache(const struct read *read)
{
    return read->first_count > read->second_count;
}

static void run_second_round(struct sifting *sifting)
{
    sifting->round = SECOND_ROUND;
    sifting->answer(sifting->context);
    sifting->round = TRIAL;
}

static bool holds(struct sifting *sifting)
{
    return sifting->answer(sifting->context) == sifting->truth;
}

/* Hides as many of the groups as the answer can do without. */
static void hide_spare(struct sifting *sifting, struct group **groups, size_t count)
{
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        groups[i]->hidden = true;
    if (holds(sifting))
        return;
    for (size_t i = 0; i < count; i++)
        groups[i]->hidden = false;
    if (count == 1)
        return;
    hide_spare(sifting, groups, count / 2);
    hide_spare(sifting, groups + count / 2, count - count / 2);
}

static enum verdict verdict_on(const struct sieve *sieve, const struct group *group)
{
    const enum verdict *verdict = map_get(&sieve->verdicts, group->key);
    return verdict ? *verdict : UNKNOWN;
}

static void learn(struct sieve *sieve, const struct group *group)
{
    static const enum verdict needed = NEEDED, spare = SPARE, varies = VARIES;
    const enum verdict *found = group->hidden ? &spare : &needed;
    enum verdict earlier = verdict_on(sieve, group);
    map_put(sieve->arena, &sieve->verdicts, group->key,
            earlier == UNKNOWN || earlier == *found ? found : &varies);
}

/* Decides which groups to keep. Earlier verdicts are tried first, so most walks take one trial. */
static void decide(struct sifting *sifting)
{
    struct sieve *sieve = sifting->sieve;
    LIST_EACH (group, &sifting->groups) {
        enum verdict verdict = verdict_on(sieve, *group);
        (*group)->presumed = verdict == NEEDED || verdict == SPARE;
        (*group)->hidden = verdict == SPARE;
    }
    bool presumed_well = holds(sifting);
    group_list open = {0};
    LIST_EACH (group, &sifting->groups) {
        if ((*group)->presumed && presumed_well)
            continue;
        (*group)->hidden = false;
        LIST_ADD(sifting->arena, &open, *group);
    }
    hide_spare(sifting, open.items, open.count);
    LIST_EACH (group, &open)
        learn(sieve, *group);
    LIST_EACH (read, &sifting->reads)
        if ((*read)->group && !(*read)->group->hidden)
            byte_set_add(sieve->kept, (*read)->range);
    sieve->current = NULL;
}

void sieve_answer(struct sieve *sieve, uint64_t (*answer)(void *context), void *context)
{
    SCRATCH_ARENA(scratch);
    struct sifting sifting = {sieve, &scratch, .answer = answer, .context = context};
    sieve->current = &sifting;
    sifting.truth = answer(context);
    run_second_round(&sifting);
    LIST_EACH (read, &sifting.reads) {
        if (filled_cache(*read))
            byte_set_add(sieve->kept, (*read)->range);
        else
            (*read)->group = group_for(&sifting, range_key((*read)->range));
    }
    decide(&sifting);
}

/* The memory of a frame, with whatever the VM has put between it and the next. */
struct extent {
    struct range range;
    uint64_t site; /* is the same for frames whose slots have the same uses */
    bool java;
};

struct walk_trial {
    struct vm *vm;
    struct walk start;
    struct group *registers[MAX_REGISTERS];
    LIST(struct extent) extents; /* by address */
    struct map pcs;
    uint64_t shape; /* a hash of all the frames' sites, independent of stack addresses */
};

static uint64_t walk_again(void *context)
{
    const struct walk_trial *trial = context;
    SCRATCH_ARENA(scratch);
    struct walk walk = trial->start;
    walk.arena = walk.scratch = &scratch;
    walk.frames = (frame_list){0};
    for (unsigned number = 0; number < MAX_REGISTERS; number++)
        if (trial->registers[number] && trial->registers[number]->hidden)
            register_forget(&walk.registers, number);
    unwind_directly(trial->vm, &walk);
    return digest_stack(trial->vm, &walk.frames, walk.stopped_because);
}

static void survey_frames(struct walk_trial *trial, struct arena *arena, const frame_list *frames)
{
    LIST_EACH (frame, frames) {
        uint64_t site = digest_site(frame);
        trial->shape = digest_add(trial->shape, site);
        map_put(arena, &trial->pcs, frame->pc, trial);
        if (frame->kind == FRAME_INLINED || !frame->sp)
            continue;
        /* What a frame has saved belongs to its caller. */
        if (frame + 1 < frames->items + frames->count)
            site = digest_add(site, digest_site(frame + 1));
        LIST_ADD(arena, &trial->extents,
                 (struct extent){{frame->sp, frame->end}, site, frame->method != NULL});
    }
    if (!trial->extents.count)
        return;
    struct extent *extents = trial->extents.items;
    qsort(extents, trial->extents.count, sizeof *extents, compare_range_starts);
    for (size_t i = 0; i + 1 < trial->extents.count; i++) {
        if (extents[i + 1].range.start - extents[i].range.start <= LARGEST_GAP)
            extents[i].range.end = extents[i + 1].range.start;
        extents[i].range.end = min_u64(extents[i].range.end, extents[i + 1].range.start);
        extents[i].site = digest_add(extents[i].site, extents[i + 1].site);
    }
}

static int compare_to_extent(const void *key, const void *item)
{
    addr_t address = *(const addr_t *)key;
    const struct extent *extent = item;
    return address < extent->range.start ? -1 : address >= extent->range.end;
}

static const struct extent *extent_at(const struct walk_trial *trial, addr_t address)
{
    return trial->extents.count ? bsearch(&address, trial->extents.items, trial->extents.count,
                                          sizeof(struct extent), compare_to_extent)
                                : NULL;
}

/* Whether the word is a pc of this stack or points into a frame. Such words reveal nothing new. */
static bool links_frames(const struct walk_trial *trial, struct range range)
{
    uint64_t word;
    return range.end - range.start == sizeof word &&
           target_copy(trial->vm->target, range.start, &word, sizeof word) == sizeof word && word &&
           (map_get(&trial->pcs, word) || extent_at(trial, word));
}

/*
 * The key that groups a read. In a Java frame it is the site and the offset. A C function may have
 * saved registers of any outer frame, so other reads are keyed by the whole stack's shape.
 */
static uint64_t read_key(const struct walk_trial *trial, const struct read *read)
{
    const struct extent *extent = extent_at(trial, read->range.start);
    uint64_t key = extent && extent->java
                       ? digest_add(extent->site, read->range.start - extent->range.start)
                       : digest_add(trial->shape, read->order);
    return digest_add(key, read->range.end - read->range.start);
}

static void remember_registers(struct sieve *sieve, const struct walk_trial *trial)
{
    const struct registers *registers = &trial->start.registers;
    register_mask needed = registers->known;
    for (unsigned number = 0; number < MAX_REGISTERS; number++)
        if (trial->registers[number] && trial->registers[number]->hidden)
            needed &= ~register_bit(number);
    if (needed)
        map_put(sieve->arena, &sieve->registers, register_get(registers, trial->vm->cpu->sp),
                arena_copy(sieve->arena, &needed, sizeof needed));
}

void sieve_walk(void *context, struct vm *vm, struct walk *walk)
{
    struct sieve *sieve = context;
    SCRATCH_ARENA(scratch);
    struct walk_trial trial = {.vm = vm, .start = *walk};
    struct sifting sifting = {sieve, &scratch, .answer = walk_again, .context = &trial};
    sieve->current = &sifting;
    unwind_directly(vm, walk);
    sifting.truth = digest_stack(vm, &walk->frames, walk->stopped_because);
    run_second_round(&sifting);

    survey_frames(&trial, &scratch, &walk->frames);
    trial.shape = digest_add(trial.shape, sifting.read_count);
    for (unsigned number = 0; number < MAX_REGISTERS; number++)
        if (register_known(&trial.start.registers, number))
            trial.registers[number] = group_for(&sifting, digest_add(~trial.shape, number));
    LIST_EACH (read, &sifting.reads) {
        if (filled_cache(*read) || links_frames(&trial, (*read)->range))
            byte_set_add(sieve->kept, (*read)->range);
        else
            (*read)->group = group_for(&sifting, read_key(&trial, *read));
    }
    decide(&sifting);
    remember_registers(sieve, &trial);
}

struct registers sieve_registers(const struct sieve *sieve, const struct cpu *cpu,
                                 const struct registers *registers)
{
    const register_mask *needed = map_get(&sieve->registers, register_get(registers, cpu->sp));
    struct registers kept = {0};
    for (unsigned number = 0; needed && number < MAX_REGISTERS; number++)
        if (*needed & registers->known & register_bit(number))
            register_set(&kept, number, registers->value[number]);
    return kept;
}
