#include "analysis/heap/hprof/hprof.h"

#include "analysis/heap/hprof/dump.h"
#include "base/clock.h"
#include "target/files/file_watch.h"

/* The first walk takes about this share of the time. */
enum { LISTING_PERCENT = 15 };

static void list_object(void *state, UNUSED struct heap_cursor *cursor,
                        const struct heap_object *object)
{
    struct dump *dump = state;
    if ((object->shape->class != NULL) == dump->listed_are_dumped)
        address_set_add(dump->listed, object->address);
}

/* So that no record refers to an object that has none. A trace has listed them already. */
static void list_objects(struct dump *dump, struct address_set *listed,
                         struct progress_sink progress)
{
    struct heap_plan *plan = &dump->survey->plan;
    dump->listed = plan->traced ?: listed;
    dump->listed_are_dumped =
        plan->map.condition != HEAP_IN_ORDER || plan->map.garbage_dangles || dump->roots->in_flux;
    if (plan->traced)
        return;
    *listed = address_set_over(plan->map.reserved);
    heap_walk(plan, (struct heap_visitor){list_object, dump, 0}, progress);
}

static void write_declarations(struct dump *dump)
{
    static const char magic[] = "JAVA PROFILE 1.0.2";
    struct hprof_out out = hprof_open(&dump->file, false);
    out.next = mempcpy(out.next, magic, sizeof magic);
    hprof_u32(&out, HPROF_ID_SIZE);
    /* By this time VisualVM tells whether its index is of an earlier dump with the same name. */
    out.next = hprof_put(out.next, (uint64_t)clock_ms(CLOCK_REALTIME), sizeof(uint64_t));
    declare_classes(dump, &out);
    declare_stacks(dump, &out);
    hprof_flush(&out);
}

static void write_all(struct dump *dump, struct hprof_summary *summary)
{
    struct address_set listed = {0};
    ON_OUT_OF_MEMORY(address_set_free, &listed);
    struct progress_stage stage = {dump->survey->progress, 0, LISTING_PERCENT};
    struct progress_sink progress = {report_stage, &stage};
    dump->roots = survey_roots(dump->survey);
    list_objects(dump, &listed, progress);
    write_declarations(dump);

    struct hprof_out out = hprof_open(&dump->file, true);
    dump_classes(dump, &out);
    dump_roots(dump, &out);
    hprof_flush(&out);
    stage = (struct progress_stage){stage.whole, LISTING_PERCENT, 100 - LISTING_PERCENT};
    summary->objects = dump_objects(dump, progress);
    out.segments = false;
    hprof_record(&out, HPROF_END, 0);
    hprof_flush(&out);
    address_set_free(&listed);

    summary->classes = vm_classes(dump->vm)->count;
    summary->roots = dump->roots->roots.count;
    LIST_EACH (thread, &dump->roots->threads)
        summary->threads += thread->object != 0;
    summary->file_bytes = dump->file.size;
    summary->skipped_bytes = dump->survey->skipped_bytes;
    summary->reachable_only = dump->survey->plan.traced;
}

static bool keep_file(struct dump *dump, struct error *error)
{
    if (*dump->file.failed)
        *error = dump->file.error;
    return !*dump->file.failed && target_check_alive(dump->vm->target, error) &&
           target_check_files(dump->vm->target, CHECK_FILE_SYSTEM, error) &&
           new_file_keep(&dump->file.file, error);
}

static void close_dump(struct dump *dump)
{
    hprof_file_close(&dump->file);
    survey_close(dump->survey);
    arena_clear(&dump->arena);
}

bool write_hprof(struct vm *vm, const struct hprof_request *request, struct hprof_summary *summary,
                 struct error *error)
{
    struct survey survey = {0};
    struct dump dump = {.vm = vm,
                        .survey = &survey,
                        .file = {.gzip = request->gzip,
                                 .turn = PTHREAD_MUTEX_INITIALIZER,
                                 .failed = &survey.plan.abandoned}};
    *summary = (struct hprof_summary){0};
    if (!target_check_output(vm->target, request->path, error) ||
        !new_file_open(&dump.file.file, request->path, request->overwrite, error))
        return false;
    ON_OUT_OF_MEMORY(close_dump, &dump);
    bool surveyed = survey_open(&survey, vm, request->progress, error);
    if (surveyed)
        write_all(&dump, summary);
    bool written = surveyed && keep_file(&dump, error);
    close_dump(&dump);
    return written;
}
