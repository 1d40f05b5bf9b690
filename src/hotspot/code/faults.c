#include "hotspot/code/faults.h"

#include "base/text.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/flags.h"
#include "hotspot/stack/threads.h"

#include <signal.h>

enum { MAX_IMPLICIT_CHECKS = 1 << 16 };

struct fault {
    struct hotspot *hs;
    const struct os_signal *signal;
    addr_t pc;
    uint64_t page_size;
    const struct blob *blob; /* NULL outside generated code */
};

/* The table ends the blob, unless the release keeps it apart, before that of the handlers. */
static struct range implicit_check_table(const struct layout *layout, struct reader *reader,
                                         addr_t blob)
{
    bool apart = layout->nmethod_immutable_data.present;
    addr_t origin = apart ? read_field(reader, blob, layout->nmethod_immutable_data) : blob;
    return (struct range){
        origin + read_field(reader, blob, layout->nmethod_implicit_checks),
        origin + read_field(reader, blob, apart ? layout->nmethod_handlers : layout->blob_size)};
}

/* A compiled method lists the instructions that may fault: a count, then pairs of code offsets. */
static bool is_listed_check(const struct fault *fault)
{
    struct reader reader = hotspot_reader(fault->hs);
    struct range table = implicit_check_table(&fault->hs->layout, &reader, fault->blob->address);
    uint64_t count = min_u64(read_u32(&reader, table.start), MAX_IMPLICIT_CHECKS);
    for (uint64_t i = 0; i < count && !reader.failed; i++) {
        addr_t entry = table.start + (1 + 2 * i) * sizeof(uint32_t);
        if (entry >= table.end)
            break;
        if (fault->blob->code.start + read_u32(&reader, entry) == fault->pc)
            return !reader.failed;
    }
    return false;
}

/* Whether the instruction stands in for a test of a reference or a divisor. */
static bool is_implicit_check(const struct fault *fault)
{
    if (!fault->blob)
        return false;
    switch (fault->blob->kind) {
    case BLOB_INTERPRETER:
    case BLOB_ADAPTER:
    case BLOB_DISPATCH:
        return true;
    case BLOB_NATIVE_WRAPPER:
        return fault->pc < fault->blob->entry; /* in the check of the receiver's class */
    case BLOB_METHOD:
        return fault->pc < fault->blob->entry || is_listed_check(fault);
    default:
        return false;
    }
}

/* A compressed null decodes to the heap's base, where a page is kept inaccessible. */
static bool is_null_check(const struct fault *fault)
{
    const struct heap *heap = &fault->hs->now.heap;
    addr_t address = fault->signal->address;
    bool near_null = address < fault->page_size ||
                     (heap->compressed_oops && address - heap->oop_base < fault->page_size);
    return near_null && is_implicit_check(fault);
}

/* A read of a page that the VM protects to stop its threads. */
static bool is_safepoint_poll(const struct fault *fault)
{
    if (!fault->blob || fault->blob->kind != BLOB_METHOD || fault->signal->code != SEGV_ACCERR)
        return false;
    struct reader reader = hotspot_reader(fault->hs);
    return port_of(fault->hs)->is_safepoint_poll(&reader, fault->pc);
}

/* Generated code touches the stack well ahead of its use. Only the lowest pages are fatal. */
static bool is_stack_bang(const struct fault *fault)
{
    if (!fault->blob)
        return false;
    uint64_t red_zone =
        align_up(flag_or(fault->hs, "StackRedPages", 1) * TARGET_PAGE_SIZE, fault->page_size);
    LIST_EACH (thread, java_threads(fault->hs))
        if (range_holds(thread->stack, fault->signal->address))
            return fault->signal->address - thread->stack.start >= red_zone;
    return false;
}

/* Stubs that test whether signals preserve vector registers, or read a field without a lock. */
static bool is_probing_stub(const struct fault *fault)
{
    static const char *const names[] = {"get_cpu_info_stub", "VM_Version stub", "jni_fast_Get"};
    for (size_t i = 0; fault->blob && i < COUNT_OF(names); i++)
        if (starts_with(fault->blob->name, names[i]))
            return true;
    return false;
}

/* SafeFetch loads from an address that may be bad. It is known by its code, for lack of symbols. */
static bool is_safe_fetch(const struct fault *fault)
{
    struct reader reader = hotspot_reader(fault->hs);
    return (fault->blob || range_holds(fault->hs->libjvm->range, fault->pc)) &&
           port_of(fault->hs)->is_safe_fetch(&reader, fault->pc, fault->blob);
}

/* Up to JDK 11, threads may write to a page that the VM protects, in place of a memory barrier. */
static bool is_serializing_write(const struct fault *fault)
{
    struct hotspot *hs = fault->hs;
    if (!flag_exists(hs, "UseMembar") || fault->signal->code != SEGV_ACCERR)
        return false;
    struct reader reader = hotspot_reader(hs);
    addr_t page = read_pointer(
        &reader, module_symbol(hs->vm.native, hs->libjvm, "_ZN2os19_mem_serialize_pageE"));
    return page && fault->signal->address - page < fault->page_size;
}

static bool is_deoptimization_trap(const struct fault *fault)
{
    struct reader reader = hotspot_reader(fault->hs);
    return fault->blob && fault->blob->method &&
           port_of(fault->hs)->is_patched_trap(&reader, fault->pc);
}

bool hotspot_expects_fault(struct vm *vm, const struct os_thread *thread)
{
    struct hotspot *hs = hotspot_of(vm);
    addr_t pc = register_get(&thread->registers, vm->cpu->pc);
    struct fault fault = {.hs = hs,
                          .signal = &thread->signal,
                          .pc = pc,
                          .page_size = target_facts(vm->target)->page_size,
                          .blob = blob_at(hs, pc)};
    if (thread->signal.number == SIGILL)
        return is_deoptimization_trap(&fault);
    if (thread->signal.number == SIGFPE)
        return is_implicit_check(&fault);
    if (is_probing_stub(&fault) || is_safe_fetch(&fault))
        return true;
    return thread->signal.has_address && (is_null_check(&fault) || is_safepoint_poll(&fault) ||
                                          is_serializing_write(&fault) || is_stack_bang(&fault));
}
