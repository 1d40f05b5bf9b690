/*
 * There are two passes. The first runs the source through the sieve and writes a draft. The second
 * reads the draft as the recipient will, keeps only what it read, and checks that the answers are
 * still the same.
 */
#include "capture/redact.h"

#include "analysis/open_vm.h"
#include "analysis/redacted_vm.h"
#include "base/text.h"
#include "capture/answers.h"
#include "capture/plan.h"
#include "capture/sieve.h"
#include "target/activity.h"

struct pass {
    struct plan plan;
    struct target *target;
    struct native *native;
    struct byte_set kept;
    struct sieve sieve;
    struct redaction redaction;
    struct outcome *outcome;
    struct map names; /* of the threads that are not Java's, by their os_thread */
};

struct outcome {
    struct arena *arena;
    struct answers answers;
    uint64_t crash;
    struct capture_summary summary;
    struct capture_losses losses;
};

static void close_pass(struct pass *pass)
{
    close_batches(&pass->plan);
    vm_close(pass->plan.vm);
    native_close(pass->native);
    target_filter(pass->target, NULL);
    arena_clear(&pass->plan.arena);
}

/*
 * Native threads' names and the fatal error are found by searching the program's data, which
 * redaction removes. So the results are stored in the capture instead.
 */
static bool record_findings(struct pass *pass, struct error *error)
{
    struct arena *arena = &pass->plan.arena;
    struct vm *vm = pass->plan.vm = open_vm(pass->target, pass->native, error);
    if (!vm)
        return false;
    vm_begin(vm);
    thread_list threads = collect_threads(vm, false);
    LIST_EACH (thread, &threads)
        if (!thread->java)
            map_put(arena, &pass->names, (uintptr_t)thread->os_thread,
                    arena_string(arena, thread->name));
    pass->redaction = redaction_of(vm, arena, find_crash(vm, &threads, NULL).message);
    vm_close(vm);
    pass->plan.vm = NULL;
    if (!target_is_redacted(pass->target))
        target_rehearse_redaction(pass->target, &pass->redaction);
    return true;
}

static uint64_t answer_crash(void *context)
{
    struct plan *plan = context;
    return digest_crash(plan->vm, &plan->threads);
}

static void name_and_read(struct plan *plan, const thread_list *threads,
                          const struct lock_graph *locks, void *context)
{
    struct pass *pass = context;
    LIST_EACH (thread, threads)
        if (!thread->java)
            thread->name = map_get(&pass->names, (uintptr_t)thread->os_thread) ?: thread->name;
    read_answers(plan, threads, locks, &pass->outcome->answers);
}

static bool read_needed(struct pass *pass, bool sift, struct error *error)
{
    struct outcome *outcome = pass->outcome;
    struct plan *plan = &pass->plan;
    pass->kept.arena = &plan->arena;
    sieve_init(&pass->sieve, &plan->arena, &pass->kept);
    target_filter(pass->target, &pass->sieve.filter);
    struct vm *vm = plan->vm = open_vm(pass->target, pass->native, error);
    if (!vm)
        return false;
    vm_begin(vm);
    vm->ops->is_tested(vm);
    plan->sieve = sift ? &pass->sieve : NULL;
    outcome->answers.arena = outcome->arena;
    if (!plan_visit_threads(plan, name_and_read, pass, error))
        return false;
    sieve_answer(&pass->sieve, answer_crash, plan);
    target_filter(pass->target, NULL);
    outcome->crash = answer_crash(plan);
    return true;
}

static void note_module_bytes(void *context, struct range range)
{
    struct plan *plan = context;
    const struct module *module = native_module_at(plan->vm->native, range.start);
    if (!module)
        return;
    plan_add(plan, &plan->modules_in_use, module->range.start);
    keep_range(plan, range);
}

static void keep_libraries(struct pass *pass)
{
    struct plan *plan = &pass->plan;
    struct crash crash = find_crash(plan->vm, &plan->threads, NULL);
    byte_set_visit(&pass->kept, note_module_bytes, plan);
    keep_native_frames(plan, &crash);
    keep_unwind_data(plan);
    LIST_EACH (range, &plan->kept)
        byte_set_add(&pass->kept, *range);
}

static os_thread_list redacted_threads(struct pass *pass, bool sifted)
{
    const struct target_facts *facts = target_facts(pass->target);
    os_thread_list threads = {0};
    LIST_EACH (thread, &facts->threads) {
        struct os_thread redacted = *thread;
        redacted.name = map_get(&pass->names, (uintptr_t)thread);
        redacted.general_set = redacted.float_set = NULL;
        redact_activity(facts->cpu, &redacted);
        if (sifted)
            redacted.registers = sieve_registers(&pass->sieve, facts->cpu, &thread->registers);
        LIST_ADD(&pass->plan.arena, &threads, redacted);
    }
    return threads;
}

/* Paths can reveal arguments and properties. The number tells libraries of the same name apart. */
static const char *redacted_path(struct pass *pass, struct map *paths,
                                 const struct mapping *mapping)
{
    if (!mapping->path || equals(mapping->path, VDSO_PATH))
        return mapping->path;
    const struct module *module = native_module_at(pass->native, mapping->range.start);
    uint64_t key = hash_text(0, mapping->path);
    const char *path = map_get(paths, key);
    if (!path) {
        path = arena_format(&pass->plan.arena, "/<removed %zu>%s%s", paths->count + 1,
                            module ? "/" : "", module ? module->name : "");
        map_put(&pass->plan.arena, paths, key, path);
    }
    return path;
}

static mapping_list redacted_mappings(struct pass *pass)
{
    mapping_list mappings = {0};
    struct map paths = {0};
    LIST_EACH (mapping, &target_facts(pass->target)->mappings) {
        struct mapping redacted = *mapping;
        redacted.path = redacted_path(pass, &paths, mapping);
        LIST_ADD(&pass->plan.arena, &mappings, redacted);
    }
    return mappings;
}

static bool write_redacted(struct pass *pass, bool sifted, const struct new_file *file,
                           struct capture_summary *summary, struct error *error)
{
    struct plan *plan = &pass->plan;
    struct target_facts facts = {.cpu = plan->vm->cpu,
                                 .threads = redacted_threads(pass, sifted),
                                 .mappings = redacted_mappings(pass),
                                 .redaction = &pass->redaction};
    summary->record = plan_record(plan);
    summary->record.version = REDACTED_VERSION;
    summary->record.flags |= CAPTURE_REDACTED;
    plan->writer = capture_begin_redacted(pass->target, &plan->arena, file, summary->record, &facts,
                                          &pass->kept, error);
    if (!plan->writer)
        return false;
    add_module_tables(plan);
    return capture_finish(plan->writer, &summary->size, error);
}

/* This switches an unredacted target to redacted reading for good, so only close it afterwards. */
static bool run_pass(struct target *target, const struct new_file *file, struct outcome *outcome,
                     struct error *error)
{
    struct pass pass __attribute__((cleanup(close_pass))) = {.target = target, .outcome = outcome};
    ON_OUT_OF_MEMORY(close_pass, &pass);
    pass.native = native_open(pass.target);
    bool sift = !target_is_redacted(pass.target);
    if (!record_findings(&pass, error) || !read_needed(&pass, sift, error))
        return false;
    outcome->losses = pass.plan.losses;
    keep_libraries(&pass);
    return write_redacted(&pass, sift, file, &outcome->summary, error);
}

static bool run_pass_on_draft(const struct new_file *draft, const struct search_paths *paths,
                              const struct new_file *file, struct outcome *outcome,
                              struct error *error)
{
    struct warnings warnings = {0}; /* a reader will get them again */
    ON_OUT_OF_MEMORY(arena_clear, &warnings.arena);
    struct target *target =
        target_open_core(new_file_own_path(draft, outcome->arena), paths, &warnings, error);
    ON_OUT_OF_MEMORY(target_close, target);
    bool written = target && run_pass(target, file, outcome, error);
    target_close(target);
    arena_clear(&warnings.arena);
    return written;
}

static void compare(const struct outcome *before, const struct outcome *after,
                    struct warnings *warnings)
{
    size_t count = max_u64(before->answers.threads.count, after->answers.threads.count), same = 0;
    for (size_t i = 0; i < min_u64(before->answers.threads.count, after->answers.threads.count);
         i++)
        same += before->answers.threads.items[i] == after->answers.threads.items[i];
    if (same < count)
        warn_partial(warnings, "redaction changed the stacks of %zu of the %zu threads",
                     count - same, count);
    if (before->answers.locks != after->answers.locks)
        warn_partial(warnings, "redaction changed what `locks` says");
    if (before->crash != after->crash)
        warn_partial(warnings, "redaction changed what `crash` says");
}

bool capture_redact(const struct new_file *source, const struct search_paths *paths,
                    const struct new_file *file, struct capture_summary *summary,
                    struct warnings *warnings, struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct outcome before = {.arena = &scratch}, after = {.arena = &scratch};
    struct new_file draft __attribute__((cleanup(new_file_discard))) = {.descriptor = -1};
    ON_OUT_OF_MEMORY(new_file_discard, &draft);
    if (!new_file_in_memory(&draft, "the redacted draft", error) ||
        !run_pass_on_draft(source, paths, &draft, &before, error) ||
        !run_pass_on_draft(&draft, paths, file, &after, error))
        return false;
    compare(&before, &after, warnings);
    *summary = after.summary;
    return true;
}

bool capture_redact_again(struct target *target, const struct new_file *file,
                          struct capture_summary *summary, struct capture_losses *losses,
                          struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct outcome outcome = {.arena = &scratch};
    bool written = run_pass(target, file, &outcome, error);
    *summary = outcome.summary;
    *losses = outcome.losses;
    return written;
}
