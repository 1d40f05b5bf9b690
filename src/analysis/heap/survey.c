#include "analysis/heap/survey.h"

/* Without regions, the memory that the heap has mapped stands for what it uses. */
static uint64_t used_bytes(const struct survey *survey)
{
    struct range heap = survey->plan.map.reserved;
    uint64_t bytes = heap_plan_bytes(&survey->plan);
    if (!bytes)
        LIST_EACH (mapping, &target_facts(survey->vm->target)->mappings) {
            addr_t start = max_u64(mapping->range.start, heap.start);
            addr_t end = min_u64(mapping->range.end, heap.end);
            bytes += mapping->writable && start < end ? end - start : 0;
        }
    return bytes;
}

static void trace(struct survey *survey)
{
    struct warnings *warnings = survey->vm->warnings;
    uint64_t used = used_bytes(survey);
    struct reachable *reachable = &survey->reachable;
    *reachable = find_reachable(&survey->plan, survey_roots(survey), survey->progress, used);
    heap_plan_use_traced(&survey->plan, &reachable->objects);
    bool collecting = survey->plan.map.condition == HEAP_COLLECTING;
    if (reachable->whole && !collecting)
        return;
    survey->skipped_bytes = max_u64(used - min_u64(reachable->bytes, used), WORD_SIZE);
    warn_partial(
        warnings,
        "%s, so %" PRIu64 " bytes of the heap were skipped: its garbage, and perhaps more%s",
        collecting ? "a collection was under way" : "some references lead to no readable object",
        survey->skipped_bytes, collecting ? "; another moment may give all of it" : "");
}

static bool open_survey(struct survey *survey, struct vm *vm, struct progress_sink progress,
                        bool needs_references, struct error *error)
{
    *survey = (struct survey){.vm = vm, .progress = progress};
    if (target_facts(vm->target)->redaction)
        return fail(error, ERROR_UNREADABLE, "the heap is %s; %s", target_absence(vm->target),
                    target_remedy_for_absence(vm->target));
    if (target_facts(vm->target)->sparse)
        return fail(error, ERROR_UNREADABLE,
                    "%s has no heap; capture the process or its core with --heap",
                    target_facts(vm->target)->name);
    heap_plan_read(&survey->plan, vm);
    struct heap_map *map = &survey->plan.map;
    if (map->reserved.start == map->reserved.end)
        return fail(error, ERROR_UNREADABLE,
                    vm->starting ? "the JVM of %s has no heap yet; try again when it has started"
                                 : "the JVM's record of its heap cannot be read in %s; check with "
                                   "`jvmscope info` that the core is whole",
                    target_facts(vm->target)->name);
    if (map->condition == HEAP_ADJUSTING && needs_references)
        map->condition = HEAP_COMPACTING;
    if (map->condition == HEAP_COMPACTING) {
        survey->skipped_bytes = max_u64(used_bytes(survey), WORD_SIZE);
        map->regions.count = 0;
        warn_partial(vm->warnings,
                     "the collector was compacting the heap, so all %" PRIu64
                     " bytes of it were skipped; another moment may give all of it",
                     survey->skipped_bytes);
    } else if (map->condition != HEAP_IN_ORDER && map->condition != HEAP_ADJUSTING) {
        trace(survey);
    }
    return true;
}

bool survey_open(struct survey *survey, struct vm *vm, struct progress_sink progress,
                 struct error *error)
{
    return open_survey(survey, vm, progress, true, error);
}

bool survey_open_for_counting(struct survey *survey, struct vm *vm, struct progress_sink progress,
                              struct error *error)
{
    return open_survey(survey, vm, progress, false, error);
}

void survey_close(struct survey *survey)
{
    address_set_free(&survey->reachable.objects);
}

const struct heap_roots *survey_roots(struct survey *survey)
{
    if (!survey->roots)
        survey->roots = find_roots(survey->vm);
    return survey->roots;
}

void survey_count_losses(struct survey *survey, struct heap_losses losses)
{
    struct warnings *warnings = survey->vm->warnings;
    uint64_t unmapped = survey->plan.traced ? 0 : survey->plan.map.lost_bytes;
    survey->skipped_bytes +=
        losses.missing_bytes + losses.damaged_bytes + losses.unlisted_bytes + unmapped;
    if (unmapped)
        warn_partial(warnings,
                     "the JVM's records of some regions are damaged, so about %" PRIu64
                     " bytes of the heap were skipped",
                     unmapped);
    if (losses.unlisted_bytes)
        warn_partial(warnings, "%" PRIu64 " bytes of objects of the missing classes were skipped",
                     losses.unlisted_bytes);
    if (losses.missing_bytes)
        warn_partial(warnings, "%" PRIu64 " bytes of the heap are not in %s, and were skipped",
                     losses.missing_bytes, target_facts(survey->vm->target)->name);
    if (losses.damaged_bytes)
        warn_partial(warnings,
                     "%" PRIu64 " bytes of the heap, the first at " ADDR_FORMAT
                     ", hold no objects and were skipped: they are damaged, or a thread was "
                     "allocating them",
                     losses.damaged_bytes, losses.first_damage);
}

void report_stage(void *context, uint64_t done, uint64_t total)
{
    const struct progress_stage *stage = context;
    report_progress(stage->whole, stage->first_percent * total + stage->percent * done,
                    100 * total);
}
