#include "analysis/open_vm.h"
#include "analysis/self_check.h"
#include "analysis/values/properties.h"
#include "base/text.h"
#include "capture/answers.h"
#include "capture/plan.h"
#include "findings/inquiry.h"
#include "target/activity.h"
#include "target/files/data_files.h"
#include "target/live/sockets.h"

#include <elf.h>
#include <time.h>

enum {
    POINTEE_SIZE = 256,       /* bytes kept behind each pointer in a VM structure */
    SMALLEST_GAP = 64,        /* a segment's header costs about as much as the bytes in between */
    MEMORY_BUDGET = 20 << 20, /* optional memory is added only up to this total */
    USUAL_MEMORY_SIZE = 16 << 20,
    MAX_HELD_SIZE = 64 << 20, /* more goes straight to the file */
    TABLE_SIZE = 32 << 10,    /* a run of reads this long is one of the VM's tables, not a record */
    MAX_POINTEES = 16 * 1024,
};

void keep_range(struct plan *plan, struct range range)
{
    if (range.start >= range.end)
        return;
    size_t last = plan->kept.count - 1;
    if (plan->kept.count && range.start >= plan->kept.items[last].start &&
        range.start <= plan->kept.items[last].end)
        plan->kept.items[last].end = max_u64(plan->kept.items[last].end, range.end);
    else
        LIST_ADD(&plan->arena, &plan->kept, range);
}

uint64_t stored_size(const range_list *ranges)
{
    uint64_t size = 0;
    LIST_EACH (range, ranges)
        size += range->end - range->start + sizeof(Elf64_Phdr);
    return size;
}

void keep_record(struct plan *plan, addr_t address, size_t size)
{
    uint8_t byte;
    for (size_t at = 0; at < size; at += FOOTPRINT_GRAIN)
        if (!target_read(plan->vm->target, address + at, &byte, 1))
            return;
}

/* Faults the pages in ahead of the copy, since the faults would take longer than the copying. */
static void *warm_buffer(void *buffer)
{
    for (size_t at = 0; at < USUAL_MEMORY_SIZE; at += TARGET_PAGE_SIZE)
        ((volatile uint8_t *)buffer)[at] = 0;
    return NULL;
}

static void await_buffer(struct plan *plan)
{
    if (plan->warming)
        pthread_join(plan->warmer, NULL);
    plan->warming = false;
}

struct plan *capture_prepare(struct target *target, struct native *native,
                             struct capture_request request, struct error *error)
{
    struct arena arena = {0};
    struct plan *plan = ARENA_NEW(&arena, struct plan);
    *plan = (struct plan){.arena = arena, .request = request};
    ON_OUT_OF_MEMORY(capture_close, plan);
    plan->read.arena = plan->census.arena = &plan->arena;
    if (target_facts(target)->live && !request.answers_only)
        read_sockets(&plan->arena, target_facts(target)->pid, &plan->sockets);
    target_record(target, &plan->read);
    plan->vm = open_vm(target, native, error);
    target_record(target, NULL);
    if (plan->vm)
        return plan;
    capture_close(plan);
    return NULL;
}

/* Call it once the target has stopped: workers would take the CPUs its threads need to stop. */
static void start_workers(struct plan *plan)
{
    struct native *native = plan->vm->native;
    if (target_facts(plan->vm->target)->live && !plan->request.heap) {
        plan->buffer = arena_alloc_huge(&plan->arena, USUAL_MEMORY_SIZE);
        plan->warming = start_worker(&plan->warmer, warm_buffer, plan->buffer) == 0;
    }
    /* Nearly every thread waits in the C library, whose lines take long to inflate. */
    LIST_EACH (module, native_modules(native))
        if (starts_with((*module)->name, "libc.so"))
            module_prepare_lines(native, *module);
}

void capture_close(struct plan *plan)
{
    if (!plan)
        return;
    await_buffer(plan);
    close_batches(plan);
    vm_close(plan->vm);
    arena_clear(&plan->warnings.arena);
    struct arena arena = plan->arena;
    arena_clear(&arena);
}

static void read_as_info(struct vm *vm)
{
    flag_list flags = {0};
    vm->ops->collector(vm);
    vm->ops->command_line(vm);
    vm->ops->flags(vm, &flags);
    read_properties(vm);
    uint64_t count;
    for (enum jni_kind kind = JNI_GLOBAL; kind <= JNI_WEAK && !vm->lost; kind++)
        vm->ops->jni.count_references(vm, kind, &count);
}

static void read_as_jit(struct plan *plan)
{
    struct vm *vm = plan->vm;
    struct vm_compilation compilation;
    LIST_EACH (thread, &plan->threads)
        if (thread->vm_thread && !thread->is_virtual &&
            vm->ops->code.compiling(vm, thread->vm_thread, &compilation))
            vm_line(vm, compilation.method, 0);
    /* This visits every piece of generated code. */
    target_record(vm->target, &plan->census);
    struct compiler_state state = {0};
    vm->ops->code.compiler_state(vm, &state);
    target_record(vm->target, &plan->read);
    LIST_EACH (queue, &state.queues)
        LIST_EACH (task, &queue->tasks)
            vm_line(vm, task->method, 0);
}

static bool is_vm_data(struct plan *plan, addr_t address)
{
    const struct mapping *mapping = target_mapping_at(plan->vm->target, address);
    return mapping && mapping->readable && !plan->vm->ops->objects.in_heap(plan->vm, address);
}

/*
 * Finds memory that the VM structures we read point to, since a later jvmscope may follow more
 * pointers. `plan->kept` must have been through ranges_join.
 */
static range_list find_pointees(struct plan *plan, const range_list *read)
{
    range_list pointees = {0};
    struct map seen = {0};
    LIST_EACH (range, read) {
        if (range->end - range->start >= TABLE_SIZE || !is_vm_data(plan, range->start) ||
            ranges_overlap(&plan->kept, *range))
            continue;
        for (addr_t slot = range->start, value; slot < range->end; slot += WORD_SIZE) {
            if (pointees.count < MAX_POINTEES &&
                target_read(plan->vm->target, slot, &value, sizeof value) &&
                value % WORD_SIZE == 0 && is_vm_data(plan, value) && plan_add(plan, &seen, value))
                LIST_ADD(&plan->arena, &pointees, (struct range){value, value + POINTEE_SIZE});
        }
    }
    return pointees;
}

/*
 * Widens reads to whole pages, since a later jvmscope may read neighbouring fields. Reads of the
 * heap are not widened, because it holds the user's data.
 */
static range_list whole_pages(struct plan *plan, const struct footprint *footprint)
{
    range_list pages = {0};
    for (size_t i = 0; i < footprint->pages.capacity; i++) {
        const struct map_entry *entry = &footprint->pages.entries[i];
        addr_t page = entry->key * TARGET_PAGE_SIZE;
        if (entry->value && is_vm_data(plan, page))
            LIST_ADD(&plan->arena, &pages, (struct range){page, page + TARGET_PAGE_SIZE});
    }
    return pages;
}

static void keep_if_room(struct plan *plan, range_list extra)
{
    LIST_EACH (range, &plan->kept)
        LIST_ADD(&plan->arena, &extra, *range);
    ranges_join(&extra, SMALLEST_GAP);
    if (stored_size(&extra) <= MEMORY_BUDGET)
        plan->kept = extra;
}

static void keep_what_was_read(struct plan *plan)
{
    SCRATCH_ARENA(scratch);
    range_list read = {0};
    footprint_ranges(&plan->read, &scratch, &read);
    ranges_join(&plan->kept, 0);
    bool has_room = stored_size(&read) < MEMORY_BUDGET;
    range_list pointees = has_room ? find_pointees(plan, &read) : (range_list){0};
    LIST_EACH (range, &read)
        keep_range(plan, *range);
    arena_clear(&scratch);
    footprint_ranges(&plan->census, &plan->arena, &plan->kept);
    ranges_join(&plan->kept, SMALLEST_GAP);
    if (!has_room)
        return;
    keep_if_room(plan, pointees);
    keep_if_room(plan, whole_pages(plan, &plan->read));
    keep_if_room(plan, whole_pages(plan, &plan->census));
}

static bool choose_for_answers(struct plan *plan, struct error *error)
{
    if (!plan_visit_threads(plan, read_answers, &(struct answers){.arena = &plan->arena}, error))
        return false;
    struct crash crash = find_crash(plan->vm, &plan->threads, NULL);
    keep_native_frames(plan, &crash);
    target_record(plan->vm->target, NULL);
    keep_modules(plan);
    footprint_ranges(&plan->read, &plan->arena, &plan->kept);
    ranges_join(&plan->kept, SMALLEST_GAP);
    return true;
}

static bool choose_for_all_commands(struct plan *plan, struct error *error)
{
    struct vm *vm = plan->vm;
    target_record(vm->target, &plan->census);
    vm_classes(vm);
    if (plan->request.heap)
        keep_heap(plan);
    target_record(vm->target, &plan->read);
    if (!plan_visit_threads(plan, keep_threads, NULL, error))
        return false;
    struct crash crash = find_crash(vm, &plan->threads, NULL);
    keep_variables(plan, &crash);
    if (crash.thread && vm->ops->events && !vm->lost)
        vm->ops->events(vm, &(vm_event_list){0});
    keep_interior_objects(plan);
    inquire(&(struct inquiry){.vm = vm,
                              .graph = &(struct lock_graph){.threads = &plan->threads},
                              .only_area = "crash",
                              .program = ""});
    read_as_info(vm);
    read_as_jit(plan);
    keep_objects(plan);
    target_record(vm->target, NULL);
    keep_modules(plan);
    keep_what_was_read(plan);
    return true;
}

static bool choose_memory(struct plan *plan, struct error *error)
{
    struct vm *vm = plan->vm;
    target_record(vm->target, &plan->read);
    vm->warnings = &plan->warnings;
    vm_begin(vm);
    /* Keep what a reader needs to identify the JVM's release, and to self-check an untested one. */
    bool chosen =
        vouch_for_vm(vm, error) &&
        (plan->request.answers_only ? choose_for_answers : choose_for_all_commands)(plan, error);
    target_record(vm->target, NULL);
    return chosen;
}

struct capture_record plan_record(const struct plan *plan)
{
    const struct target_facts *facts = target_facts(plan->vm->target);
    const struct capture_record *earlier = facts->capture ? &facts->capture->record : NULL;
    bool of_process = earlier ? earlier->flags & CAPTURE_OF_PROCESS : facts->live;
    return (struct capture_record){
        .version = CAPTURE_VERSION,
        .flags = (plan->request.heap ? CAPTURE_HAS_HEAP : 0) |
                 (of_process ? CAPTURE_OF_PROCESS : 0) |
                 (target_lacks_file_list(plan->vm->target) ? CAPTURE_FILES_UNLISTED : 0),
        .depth = min_u64(plan->depth, earlier && facts->sparse ? earlier->depth : UINT32_MAX),
        .pid = facts->pid,
        .inner_pid = facts->inner_pid,
        .time = earlier ? earlier->time : (uint64_t)time(NULL),
        .missing_bytes = facts->missing_bytes};
}

struct capture_losses capture_losses(const struct plan *plan)
{
    return plan->losses;
}

bool capture_take(struct plan *plan, const struct new_file *file, struct error *error)
{
    struct target *target = plan->vm->target;
    start_workers(plan);
    if (!choose_memory(plan, error))
        return false;
    plan->record = plan_record(plan);
    target_note_activity(target, &plan->sockets);
    plan->writer = capture_begin(target, &plan->arena, file, plan->record, &plan->kept);
    await_buffer(plan);
    if (capture_memory_size(plan->writer) > MAX_HELD_SIZE)
        plan->buffer = NULL;
    if (plan->buffer && capture_memory_size(plan->writer) > USUAL_MEMORY_SIZE)
        plan->buffer = arena_alloc_huge(&plan->arena, capture_memory_size(plan->writer));
    return capture_copy_memory(plan->writer, plan->buffer, plan->request.progress, error);
}

struct memory_writing {
    const struct capture_writer *writer;
    struct error *error;
    bool written;
    pthread_t worker;
    bool working;
};

static void *write_memory(void *argument)
{
    struct memory_writing *job = argument;
    job->written = capture_write_held(job->writer, job->error);
    return NULL;
}

static void await_memory(struct memory_writing *job)
{
    if (job->working)
        pthread_join(job->worker, NULL);
    job->working = false;
}

bool capture_write(struct plan *plan, struct capture_summary *summary, struct error *error)
{
    struct memory_writing job = {.writer = plan->writer, .error = error};
    job.working = start_worker(&job.worker, write_memory, &job) == 0;
    if (!job.working)
        write_memory(&job);
    ON_OUT_OF_MEMORY(await_memory, &job);
    add_module_tables(plan);
    await_memory(&job);
    summary->record = plan->record;
    return job.written && capture_finish(plan->writer, &summary->size, error);
}
