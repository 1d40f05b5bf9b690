/*
 * The rings of events that HotSpot keeps for its error log. Its tables describe none of this, so a
 * ring is known by its shape, and found from one of libjvm's variables.
 */
#include "hotspot/events.h"

#include "base/text.h"
#include "hotspot/state.h"
#include "native/captured.h"

#include <ctype.h>
#include <math.h>

enum { MAX_RINGS = 32, MAX_RECORDS = 1 << 12, MAX_STRIDE = 1 << 13, MAX_DATA_SIZE = 16 << 20 };
/* A ring has a table of virtual functions, a link, a lock of unknown size, and then its title. */
enum { RING_NEXT = 1, FIRST_TITLE_WORD = 4, LAST_TITLE_WORD = 48 };

struct ring_counts {
    int32_t length, next, count, padding;
    addr_t records;
};

struct record_start {
    double seconds;
    addr_t thread;
    addr_t text; /* which follows */
};

struct ring {
    addr_t title;
    struct ring_counts counts;
    uint64_t stride;
};

static bool has_own_text(struct target *target, addr_t record)
{
    return target_preview_word(target, record + offsetof(struct record_start, text)) ==
           record + sizeof(struct record_start);
}

static bool read_ring(struct hotspot *hs, addr_t address, struct ring *ring)
{
    struct target *target = hs->vm.target;
    struct reader reader = hotspot_reader(hs);
    if (address % WORD_SIZE || !range_holds(hs->libjvm->range, read_pointer(&reader, address)))
        return false;
    /* From JDK 13 a second name, for jcmd, follows the title. */
    int64_t names = hs->layout.release >= 13 ? 2 : 1;
    struct ring_counts *counts = &ring->counts;
    for (int64_t word = FIRST_TITLE_WORD; word <= LAST_TITLE_WORD; word++) {
        ring->title = read_pointer(&reader, word_at(address, word));
        if (!range_holds(hs->libjvm->range, ring->title) ||
            !target_read(target, word_at(address, word + names), counts, sizeof *counts) ||
            counts->length < 2 || counts->length > MAX_RECORDS || counts->count < 0 ||
            counts->count > counts->length || !has_own_text(target, counts->records))
            continue;
        for (ring->stride = sizeof(struct record_start); ring->stride < MAX_STRIDE;
             ring->stride += WORD_SIZE)
            if (has_own_text(target, counts->records + ring->stride))
                return true;
    }
    return false;
}

static size_t count_rings(struct hotspot *hs, addr_t first)
{
    struct reader reader = hotspot_reader(hs);
    struct ring ring;
    size_t count = 0;
    for (; count < MAX_RINGS && read_ring(hs, first, &ring); count++)
        first = read_pointer(&reader, word_at(first, RING_NEXT));
    return first ? 0 : count;
}

/* Several variables point to rings. The list's head is the one that leads to most. */
static addr_t find_first_ring(struct hotspot *hs)
{
    struct vm *vm = &hs->vm;
    struct reader reader = hotspot_reader(hs);
    addr_t head = module_symbol(vm->native, hs->libjvm, "_ZN6Events5_logsE"), best = 0;
    if (head)
        return read_pointer(&reader, head);
    SCRATCH_ARENA(scratch);
    range_list variables = module_parts(vm->native, hs->libjvm, &scratch).variables;
    size_t most = 0;
    LIST_EACH (part, &variables) {
        addr_t end = min_u64(part->end, part->start + MAX_DATA_SIZE);
        for (addr_t at = align_up(part->start, WORD_SIZE); at < end; at += WORD_SIZE) {
            addr_t value = read_pointer(&reader, at), first_word;
            /* Copying keeps this search out of a capture, but for what it finds. */
            size_t count =
                value && !range_holds(hs->libjvm->range, value) &&
                        target_mapping_at(vm->target, value) &&
                        target_copy(vm->target, value, &first_word, WORD_SIZE) == WORD_SIZE &&
                        range_holds(hs->libjvm->range, first_word)
                    ? count_rings(hs, value)
                    : 0;
            best = count > most ? value : best;
            most = max_u64(most, count);
        }
    }
    return best;
}

/* Some texts run over several lines. */
static const char *one_line(struct arena *arena, const char *text, size_t limit)
{
    struct text line = {.arena = arena};
    for (size_t i = 0; i < limit && text[i]; i++)
        if (!isspace((unsigned char)text[i]))
            text_add_char(&line, text[i]);
        else if (line.length && text[i + 1] && !isspace((unsigned char)text[i + 1]))
            text_add_char(&line, ' ');
    return text_string(&line);
}

static void add_records(struct hotspot *hs, const struct ring *ring, vm_event_list *events)
{
    struct arena *arena = &hs->vm.arena;
    struct reader reader = hotspot_reader(hs);
    const char *title = read_c_string(&reader, arena, ring->title);
    for (int32_t i = 0; i < ring->counts.count && !reader.failed; i++) {
        addr_t address = ring->counts.records + (uint64_t)i * ring->stride;
        struct record_start record;
        if (!target_read(hs->vm.target, address, &record, sizeof record) ||
            record.text != address + sizeof record || !isfinite(record.seconds))
            return;
        const char *text = one_line(arena, read_c_string(&reader, arena, record.text),
                                    ring->stride - sizeof record);
        if (*text)
            LIST_ADD(arena, events, (struct vm_event){title, record.seconds, record.thread, text});
    }
}

void hotspot_events(struct vm *vm, vm_event_list *events)
{
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    struct ring ring;
    addr_t address = find_first_ring(hs);
    for (size_t i = 0; address && i < MAX_RINGS; i++) {
        if (read_ring(hs, address, &ring))
            add_records(hs, &ring, events);
        address = read_pointer(&reader, word_at(address, RING_NEXT));
    }
}
