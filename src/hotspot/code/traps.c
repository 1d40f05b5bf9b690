#include "hotspot/code/traps.h"

#include "base/text.h"
#include "hotspot/flags.h"

#include <stdio.h>

enum { ACTION_BITS = 3, REASON_BITS = 5, MAX_REASONS = 1 << REASON_BITS };
enum { MAX_PROFILE_SIZE = 1 << 22, MAX_PROFILE_WIDTH = 64 };

/* A profile has room for only a few reasons at each bytecode, so some borrow another's number. */
static const struct {
    const char *name, *recorded_as;
} reasons[] = {
    {"null_check", NULL},
    {"null_assert", NULL},
    {"range_check", NULL},
    {"class_check", NULL},
    {"array_check", NULL},
    {"intrinsic", NULL},
    {"bimorphic", NULL},
    {"profile_predicate", NULL},
    {"unloaded", NULL},
    {"uninitialized", NULL},
    {"initialized", NULL},
    {"unreached", NULL},
    {"unhandled", NULL},
    {"constraint", NULL},
    {"div0_check", "null_check"},
    {"age", NULL},
    {"predicate", NULL},
    {"loop_limit_check", NULL},
    {"auto_vectorization_check", NULL},
    {"short_running_long_loop", NULL},
    {"speculate_class_check", "class_check"},
    {"speculate_null_check", "null_check"},
    {"speculate_null_assert", "null_assert"},
    {"rtm_state_change", NULL},
    {"unstable_if", "intrinsic"},
    {"unstable_fused_if", "range_check"},
    {"receiver_constraint", NULL},
    {"aliasing", NULL},
    {"transfer_to_interpreter", NULL},
    {"not_compiled_exception_handler", NULL},
    {"unresolved", NULL},
    {"jsr_mismatch", NULL},
};

/* -1 if this VM has no such constant. */
static int constant_named(const struct hotspot *hs, const char *kind, const char *name)
{
    char whole[80];
    snprintf(whole, sizeof whole, "Deoptimization::%s_%s", kind, name);
    struct vm_item item = structs_find(&hs->structs, whole);
    return item.present && item.value <= MAX_REASONS ? (int)item.value : -1;
}

static int reason_number(const struct hotspot *hs, const char *name)
{
    int number = constant_named(hs, "Reason", name);
    /* JDK 8's tables leave this one out. */
    if (number < 0 && hs->layout.release == 8 && equals(name, "speculate_class_check"))
        return constant_named(hs, "Reason", "loop_limit_check") + 1 ?: -1;
    return number;
}

static const char *reason_name(struct hotspot *hs, int number)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (reason_number(hs, reasons[i].name) == number)
            return reasons[i].name;
    return arena_format(&hs->vm.arena, "reason %d", number);
}

static const char *action_name(struct hotspot *hs, int number)
{
    static const char *const actions[] = {"none", "maybe_recompile", "reinterpret",
                                          "make_not_entrant", "make_not_compilable"};
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (constant_named(hs, "Action", actions[i]) == number)
            return actions[i];
    return arena_format(&hs->vm.arena, "action %d", number);
}

bool read_trap_request(struct vm *vm, const uint8_t *instruction, size_t length, struct trap *trap)
{
    struct hotspot *hs = hotspot_of(vm);
    int32_t request;
    if (!port_of(hs)->sets_trap_request(instruction, length, &request))
        return false;
    uint32_t bits = ~(uint32_t)request;
    if (request >= 0) /* the constant pool index of a class */
        *trap = (struct trap){"unloaded", "reinterpret"};
    else
        *trap = (struct trap){reason_name(hs, (int)(bits >> ACTION_BITS) % MAX_REASONS),
                              action_name(hs, (int)(bits % (1 << ACTION_BITS)))};
    return true;
}

/* A profile is a row of records, each a header and some cells. These are the headers' tags. */
enum tag {
    TAG_NONE,
    TAG_BIT,
    TAG_COUNTER,
    TAG_JUMP,
    TAG_RECEIVERS,
    TAG_VIRTUAL_CALL,
    TAG_RET,
    TAG_BRANCH,
    TAG_SWITCH,
    TAG_ARGUMENTS,
    TAG_TYPED_CALL,
    TAG_TYPED_VIRTUAL_CALL,
    TAG_PARAMETERS,
    TAG_SPECULATION,
};

struct header {
    uint8_t tag, flags;
    uint16_t bci;
    uint32_t traps;
};

struct profile {
    struct hotspot *hs;
    const uint8_t *words;
    size_t count, regular_count; /* records that were added for traps follow the regular ones */
    uint64_t receiver_cells, callee_cells, ret_cells;
    uint8_t totals[MAX_REASONS]; /* by reason */
};

static uint64_t array_cells(const struct profile *profile, uint64_t at)
{
    uint32_t length = UINT32_MAX;
    if (at < profile->count)
        memcpy(&length, profile->words + at * WORD_SIZE, sizeof length);
    return 1 + (uint64_t)length;
}

/* More than the profile has, for an unknown tag. */
static uint64_t cells_after(const struct profile *profile, size_t at)
{
    uint64_t virtual_call = profile->receiver_cells + profile->callee_cells;
    switch (profile->words[at * WORD_SIZE]) {
    case TAG_BIT:
        return 0;
    case TAG_COUNTER:
    case TAG_SPECULATION:
        return 1;
    case TAG_JUMP:
        return 2;
    case TAG_BRANCH:
        return 3;
    case TAG_RECEIVERS:
        return profile->receiver_cells;
    case TAG_VIRTUAL_CALL:
        return virtual_call;
    case TAG_RET:
        return profile->ret_cells;
    case TAG_SWITCH:
        return array_cells(profile, at + 1);
    case TAG_TYPED_CALL:
        return 1 + array_cells(profile, at + 2);
    case TAG_TYPED_VIRTUAL_CALL:
        return virtual_call + array_cells(profile, at + 1 + virtual_call);
    default:
        return profile->count;
    }
}

static struct header header_at(const struct profile *profile, size_t at)
{
    struct header header;
    memcpy(&header, profile->words + at * WORD_SIZE, sizeof header);
    return header;
}

/* Whether the records, in the order of their bytecodes, fill their space exactly. */
static bool records_fit(const struct profile *profile)
{
    size_t at = 0;
    for (int bci = -1; at < profile->regular_count; at += 1 + cells_after(profile, at)) {
        if (header_at(profile, at).bci <= bci)
            return false;
        bci = header_at(profile, at).bci;
    }
    return at == profile->regular_count;
}

static bool find_record_sizes(struct profile *profile)
{
    struct hotspot *hs = profile->hs;
    profile->receiver_cells =
        1 + 2 * min_u64(flag_or(hs, "TypeProfileWidth", 2), MAX_PROFILE_WIDTH);
    profile->callee_cells = 2 * min_u64(flag_or(hs, "MethodProfileWidth", 0), MAX_PROFILE_WIDTH);
    profile->ret_cells = 1 + 3 * min_u64(flag_or(hs, "BciProfileWidth", 2), MAX_PROFILE_WIDTH);
    if (records_fit(profile))
        return true;
    profile->receiver_cells++; /* some releases have one more counter for JVMCI */
    return records_fit(profile);
}

/* Those reasons, of the ones that the method has met, that are recorded so; 0 stands for any. */
static string_list reasons_behind(const struct profile *profile, int recorded)
{
    struct hotspot *hs = profile->hs;
    int last = constant_named(hs, "Reason", "RECORDED_LIMIT");
    string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        int own = reason_number(hs, reasons[i].name);
        int number = reasons[i].recorded_as ? reason_number(hs, reasons[i].recorded_as) : own;
        if (own > 0 && own < MAX_REASONS && profile->totals[own] &&
            (recorded ? number == recorded : number <= last))
            LIST_ADD(&hs->vm.arena, &names, reasons[i].name);
    }
    return names;
}

static void add_site(const struct profile *profile, struct header header,
                     struct method_state *state)
{
    enum { OLD_SHIFT = 4, OLD_BITS = 4, NEW_BITS = 32 };
    bool old = profile->hs->layout.release < 11;
    uint32_t traps = old ? (uint32_t)header.flags >> OLD_SHIFT : header.traps;
    uint32_t several = (UINT32_C(1) << ((old ? OLD_BITS : NEW_BITS) - 1)) - 1;
    uint32_t reason = traps & several;
    if (!reason)
        return;
    struct trap_site site = {
        header.bci, reasons_behind(profile, reason == several ? 0 : (int)reason), traps > several};
    if (site.reasons.count)
        LIST_ADD(&profile->hs->vm.arena, &state->trap_sites, site);
}

static bool read_sites(struct profile *profile, struct reader *reader, addr_t address,
                       struct method_state *state)
{
    struct hotspot *hs = profile->hs;
    struct vm_item data = structs_find(&hs->structs, "MethodData::_data[0]"),
                   regular = structs_find(&hs->structs, "MethodData::_data_size"),
                   whole = structs_find(&hs->structs, "MethodData::_size");
    uint64_t size = read_field(reader, address, whole) - data.value;
    if (!ALL_PRESENT(data, regular, whole) || size > MAX_PROFILE_SIZE)
        return false;
    profile->count = size / WORD_SIZE;
    profile->regular_count = read_field(reader, address, regular) / WORD_SIZE;
    profile->words = target_view(hs->vm.target, &hs->vm.arena, address + data.value, size);
    if (reader->failed || !profile->words || profile->regular_count > profile->count ||
        !find_record_sizes(profile))
        return false;
    for (size_t at = 0; at < profile->count; at += 1 + cells_after(profile, at)) {
        struct header header = header_at(profile, at);
        if (at >= profile->regular_count && header.tag != TAG_BIT && header.tag != TAG_SPECULATION)
            break;
        add_site(profile, header, state);
    }
    return true;
}

void read_recorded_traps(struct hotspot *hs, addr_t address, struct method_state *state)
{
    struct profile profile = {.hs = hs};
    struct reader reader = hotspot_reader(hs);
    struct vm_item history =
        structs_find(&hs->structs, "MethodData::_compiler_counters._trap_hist._array[0]");
    if (!history.present)
        history = structs_find(&hs->structs, "MethodData::_trap_hist._array[0]");
    int limit = constant_named(hs, "Reason", "TRAP_HISTORY_LENGTH");
    if (limit < 0)
        limit = constant_named(hs, "Reason", "tenured");
    if (limit < 0)
        limit = constant_named(hs, "Reason", "LIMIT");
    state->traps_unreadable =
        !history.present || limit < 0 ||
        !target_read(hs->vm.target, address + history.value, profile.totals, (size_t)limit);
    for (int reason = 1; !state->traps_unreadable && reason < limit; reason++) {
        uint8_t count = profile.totals[reason];
        if (count)
            LIST_ADD(&hs->vm.arena, &state->trap_totals,
                     (struct trap_total){reason_name(hs, reason), count, count == UINT8_MAX});
    }
    if (state->trap_totals.count)
        state->traps_unreadable = !read_sites(&profile, &reader, address, state);
}
