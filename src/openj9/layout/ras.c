#include "openj9/layout/ras.h"

#include "base/text.h"
#include "target/redaction.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

/* The start of the record is the same in every release, so that the blob can be found. */
static const char eyecatcher[16] = "J9VMRAS\0\x55\xaa\x55\xaa\x55\xaa\x55\xaa";
enum { BLOB_OFFSET = 24 };

/* It follows a small header, in a page that the VM maps as low as it can, below 4 GB. */
enum { PAGES_TO_SEARCH = 64, BYTES_TO_SEARCH = 256 };

static addr_t search_page(struct target *target, addr_t page)
{
    SCRATCH_ARENA(scratch);
    const uint8_t *bytes = target_preview(target, &scratch, page, BYTES_TO_SEARCH);
    const uint8_t *found =
        bytes ? memmem(bytes, BYTES_TO_SEARCH, eyecatcher, sizeof eyecatcher) : NULL;
    addr_t record = found ? page + (addr_t)(found - bytes) : 0;
    return record && target_confirm(target, record, sizeof eyecatcher) ? record : 0;
}

static addr_t find_record(struct j9 *j9, struct module *library)
{
    LIST_EACH (mapping, &target_facts(j9->vm.target)->mappings) {
        struct range range = mapping->range;
        if (!mapping->writable || range.start > UINT32_MAX)
            continue;
        range.end = min_u64(range.end, range.start + (addr_t)PAGES_TO_SEARCH * TARGET_PAGE_SIZE);
        for (addr_t page = range.start; page < range.end; page += TARGET_PAGE_SIZE) {
            addr_t record = search_page(j9->vm.target, page);
            if (record)
                return record;
        }
    }
    /* When it gets no such page, it uses a variable. */
    addr_t variable = library ? module_symbol(j9->vm.native, library, "_j9ras_") : 0;
    return variable ? search_page(j9->vm.target, variable) : 0;
}

static bool resolve_layout(struct j9 *j9, addr_t blob, struct error *error)
{
    SCRATCH_ARENA(scratch);
    uint8_t header[DDR_HEADER_SIZE];
    size_t size = 0;
    const uint8_t *bytes = NULL;
    if (target_read(j9->vm.target, blob, header, sizeof header)) {
        if (!ddr_size(header, &size, error))
            return false;
        bytes = target_view(j9->vm.target, &scratch, blob, size);
    }
    if (!bytes)
        return fail(error, ERROR_UNREADABLE,
                    "OpenJ9's description of its data structures (the DDR blob) at " ADDR_FORMAT
                    " is not in %s; take a whole core, with `ulimit -c unlimited`",
                    blob, target_facts(j9->vm.target)->name);
    struct ddr ddr;
    return ddr_parse(&scratch, bytes, size, &ddr, error) &&
           j9_layout_resolve(&ddr, &j9->layout, error);
}

bool j9_find_vm(struct j9 *j9, struct module *library, struct error *error)
{
    const char *name = target_facts(j9->vm.target)->name;
    j9->ras = find_record(j9, library);
    if (!j9->ras)
        return fail(error, ERROR_UNREADABLE,
                    "%s has loaded OpenJ9, but holds no record of a VM (J9RAS); either the VM has "
                    "not started yet, or the core is incomplete",
                    name);
    addr_t blob = j9_word(j9, j9->ras, BLOB_OFFSET);
    if (!blob)
        return fail(error, ERROR_UNSUPPORTED,
                    "the OpenJ9 in %s has not loaded the description of its data structures (the "
                    "DDR blob); make sure that j9ddr.dat is beside %s, and start the JVM again",
                    name, library ? library->path : "its libraries");
    if (!resolve_layout(j9, blob, error))
        return false;
    j9->java_vm = j9_word(j9, j9->ras, j9->layout.ras_vm);
    return j9_word(j9, j9->java_vm, j9->layout.vm_ras) == j9->ras ||
           fail(error, ERROR_UNREADABLE,
                "OpenJ9's main record (J9JavaVM) at " ADDR_FORMAT
                " is missing from %s, or damaged; take the dump again",
                j9->java_vm, name);
}

static const char *string_at(struct j9 *j9, addr_t record, uint64_t offset)
{
    struct reader reader = j9_reader(j9);
    const char *text = read_c_string(&reader, &j9->vm.arena, j9_word(j9, record, offset));
    return reader.failed ? NULL : text;
}

/* "JRE 21 Linux amd64-64 (build 21.0.4+7)". The build is added late in start-up. */
const char *j9_version(struct j9 *j9)
{
    static const char opening[] = "(build ";
    const char *level = string_at(j9, j9->ras, j9->layout.ras_service_level);
    const char *build = level ? strstr(level, opening) : NULL;
    if (!build)
        return level;
    build += strlen(opening);
    return arena_substring(&j9->vm.arena, build, strcspn(build, ")"));
}

bool j9_is_forked_dump(struct j9 *j9)
{
    const struct target_facts *facts = target_facts(j9->vm.target);
    return !facts->live && facts->threads.count == 1 &&
           (addr_t)facts->pid != j9_word(j9, j9->ras, j9->layout.ras_pid);
}

bool crash_report_value(const char *report, const char *name, uint64_t *value)
{
    size_t length = strlen(name);
    for (const char *at = report; (at = strstr(at, name)); at += length) {
        if ((at == report || isspace((unsigned char)at[-1])) && at[length] == '=' &&
            isxdigit((unsigned char)at[length + 1])) {
            *value = strtoull(at + length + 1, NULL, 16);
            return true;
        }
    }
    return false;
}

/* A failed assertion raises no signal. Only the dump's reason tells, on its thread's stack. */
static bool find_assertion(struct j9 *j9, struct vm_fatal_error *fatal)
{
    enum { STACK_TO_SEARCH = 256 * 1024 };
    const struct j9_layout *l = &j9->layout;
    const struct os_thread *thread = target_facts(j9->vm.target)->threads.items;
    addr_t sp = register_get(&thread->registers, j9->vm.cpu->sp);
    const struct mapping *stack = target_mapping_at(j9->vm.target, sp);
    addr_t end = stack ? min_u64(stack->range.end, sp + STACK_TO_SEARCH) : 0;
    for (addr_t context = align_up(sp, WORD_SIZE); context < end; context += WORD_SIZE) {
        if (j9_word(j9, context, l->dump_vm) != j9->java_vm ||
            j9_word(j9, context, l->dump_event) != l->dump_on_assertion)
            continue;
        const struct module *tracer = native_find_module(j9->vm.native, "libj9trc[0-9]*", NULL);
        *fatal = (struct vm_fatal_error){
            .tid = thread->inner_tid,
            .message = "an assertion failed; its text is in the JVM's standard error",
            .reporter = tracer ? tracer->range : (struct range){0}};
        return true;
    }
    return false;
}

bool j9_fatal_error(struct vm *vm, struct vm_fatal_error *fatal)
{
    struct j9 *j9 = j9_of(vm);
    if (vm->forked_dump && j9->java_vm && find_assertion(j9, fatal))
        return true;
    addr_t crash = j9_word(j9, j9->ras, j9->layout.ras_crash_info);
    if (!crash)
        return j9_find_jni_fatal_error(j9, fatal);
    *fatal = (struct vm_fatal_error){.tid = (int)j9_word(j9, crash, j9->layout.crash_thread_id)};
    const char *report = string_at(j9, crash, j9->layout.crash_text);
    uint64_t signal, code;
    if (report && crash_report_value(report, "Signal_Number", &signal) && signal < NSIG) {
        fatal->signal = (int)signal;
        fatal->signal_was_sent =
            crash_report_value(report, "Signal_Code", &code) && code == SI_USER;
        crash_report_value(report, "InaccessibleAddress", &fatal->fault_address);
    }
    return true;
}
