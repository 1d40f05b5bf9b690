#include "openj9/metadata/placement.h"

enum { NARROW_SIZE = 4, WIDE_SIZE = 8 };

struct plan {
    uint32_t size[GROUP_COUNT], next[GROUP_COUNT];
    int32_t gap;
    enum field_group gap_group; /* whose first field fills the gap */
    uint32_t end;
};

enum field_group field_group(const char *descriptor)
{
    enum java_type type = java_type_of(descriptor);
    return type == JAVA_REFERENCE       ? GROUP_REFERENCE
           : java_type_slots(type) == 2 ? GROUP_WIDE
                                        : GROUP_NARROW;
}

static void lay_out_groups(struct plan *plan, uint32_t start, const uint32_t count[GROUP_COUNT])
{
    for (int group = 0; group < GROUP_COUNT; group++) {
        plan->next[group] = start;
        start += count[group] * plan->size[group];
    }
    plan->end = start;
}

/* The declared fields get cache lines of their own, after all else. */
static void plan_contended(const struct placement_rules *rules,
                           const uint32_t declared[GROUP_COUNT], struct plan *plan)
{
    lay_out_groups(plan, rules->super_end, rules->hidden);
    lay_out_groups(plan, plan->end / WIDE_SIZE * WIDE_SIZE + rules->cache_line, declared);
    plan->end = (uint32_t)align_up(plan->end, rules->cache_line);
}

static void plan_packed(const struct placement_rules *rules, const uint32_t declared[GROUP_COUNT],
                        struct plan *plan)
{
    uint32_t count[GROUP_COUNT];
    for (int group = 0; group < GROUP_COUNT; group++)
        count[group] = declared[group] + rules->hidden[group];
    bool narrow_references = rules->reference_size == NARROW_SIZE;
    uint32_t start = rules->super_end;
    plan->gap = rules->super_gap;
    if (start % WIDE_SIZE &&
        (count[GROUP_WIDE] || (!narrow_references && count[GROUP_REFERENCE]))) {
        plan->gap = (int32_t)start;
        start += NARROW_SIZE;
    }

    /* A declared field goes in the gap before a hidden one does, and a primitive first. */
    bool reference_fits = narrow_references && count[GROUP_REFERENCE];
    bool declared_reference_fits = narrow_references && declared[GROUP_REFERENCE];
    if (declared[GROUP_NARROW] || (count[GROUP_NARROW] && !declared_reference_fits))
        plan->gap_group = GROUP_NARROW;
    else if (reference_fits)
        plan->gap_group = GROUP_REFERENCE;
    else
        plan->gap = NO_GAP;
    if (plan->gap != NO_GAP)
        count[plan->gap_group]--;
    lay_out_groups(plan, start, count);
    plan->end = (uint32_t)align_up(plan->end, WIDE_SIZE);
}

uint32_t place_fields(const struct placement_rules *rules, field_list *fields)
{
    uint32_t declared[GROUP_COUNT] = {0};
    LIST_EACH (field, fields)
        declared[field_group(field->descriptor)] += !(field->access & ACCESS_STATIC);

    struct plan plan = {.size = {WIDE_SIZE, rules->reference_size, NARROW_SIZE}, .gap = NO_GAP};
    if (rules->cache_line)
        plan_contended(rules, declared, &plan);
    else
        plan_packed(rules, declared, &plan);

    LIST_EACH (field, fields) {
        enum field_group group = field_group(field->descriptor);
        if (field->access & ACCESS_STATIC)
            continue;
        if (plan.gap != NO_GAP && group == plan.gap_group) {
            field->offset = (uint32_t)plan.gap;
            plan.gap = NO_GAP;
        } else {
            field->offset = plan.next[group];
            plan.next[group] += plan.size[group];
        }
    }
    return plan.end;
}
