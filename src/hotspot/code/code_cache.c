#include "hotspot/code/code_cache.h"

#include "base/text.h"
#include "hotspot/code/compiler.h"
#include "hotspot/flags.h"
#include "hotspot/metadata/methods.h"

enum {
    MAX_CODE_HEAPS = 16,
    MAX_CODELETS = 1024,
    MAX_BLOB_SIZE = 256 << 20,
    MAX_FRAME_WORDS = 1 << 20
};
enum { FREE_SEGMENT = 0xff };

static const struct {
    const char *prefix;
    enum blob_kind kind;
} kinds_by_name[] = {
    {"nmethod", BLOB_METHOD},
    {"native nmethod", BLOB_METHOD},
    {"Interpreter", BLOB_INTERPRETER},
    {"I2C/C2I adapters", BLOB_ADAPTER},
    {"MethodHandles adapters", BLOB_DISPATCH},
    {"vtable chunks", BLOB_DISPATCH},
    {"InlineCacheBuffer", BLOB_DISPATCH},
    {"DeoptimizationBlob", BLOB_DEOPTIMIZER},
    {"UncommonTrapBlob", BLOB_DEOPTIMIZER},
    {"StubRoutines (continuation", BLOB_CONTINUATION},
    {"StubRoutines (3)", BLOB_CONTINUATION}, /* in JDK 19 and 20 */
    {"upcall_stub", BLOB_UPCALL},
};

static void add_code_heap(struct hotspot *hs, struct reader *reader, addr_t heap)
{
    const struct layout *layout = &hs->layout;
    addr_t memory = heap + layout->code_heap_memory.value;
    addr_t segment_map = heap + layout->code_heap_segment_map.value;
    struct code_heap added = {.address = heap,
                              .range = {read_field(reader, memory, layout->space_low),
                                        read_field(reader, memory, layout->space_high)},
                              .segment_map = read_field(reader, segment_map, layout->space_low),
                              .segment_shift =
                                  read_field(reader, heap, layout->code_heap_segment_shift) % 32};
    if (!reader->failed)
        LIST_ADD(&hs->vm.arena, &hs->now.code_heaps, added);
}

void code_cache_begin(struct hotspot *hs)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    if (layout->only_code_heap.present) {
        add_code_heap(hs, &reader, read_static(&reader, layout->only_code_heap));
    } else {
        addr_t list = read_static(&reader, layout->code_heaps);
        uint64_t count = read_field(&reader, list, layout->growable_length);
        addr_t heaps = read_field(&reader, list, layout->growable_data);
        for (int64_t i = 0; i < (int64_t)min_u64(count, MAX_CODE_HEAPS); i++)
            add_code_heap(hs, &reader, read_pointer(&reader, word_at(heaps, i)));
    }
    hs->now.call_stub_return = read_static(&reader, layout->call_stub_return);
    addr_t queue = read_static(&reader, layout->interpreter_code);
    addr_t start = read_field(&reader, queue, layout->stub_queue_buffer);
    hs->now.interpreter =
        (struct range){start, start + read_field(&reader, queue, layout->stub_queue_end)};
}

static const struct code_heap *code_heap_at(const struct hotspot *hs, addr_t address)
{
    LIST_EACH (heap, &hs->now.code_heaps)
        if (range_holds(heap->range, address))
            return heap;
    return NULL;
}

bool in_code_cache(const struct hotspot *hs, addr_t address)
{
    return code_heap_at(hs, address);
}

/* Each segment's entry in the map says how far to step back; a block's first says zero. */
static addr_t find_blob(struct hotspot *hs, struct reader *reader, const struct code_heap *heap,
                        addr_t address)
{
    uint64_t segment = (address - heap->range.start) >> heap->segment_shift;
    for (uint8_t back; (back = read_u8(reader, heap->segment_map + segment)); segment -= back) {
        if (back == FREE_SEGMENT)
            return 0;
        if (back > segment) {
            reader_fail(reader, heap->segment_map + segment);
            return 0;
        }
    }
    addr_t block = heap->range.start + (segment << heap->segment_shift);
    bool used = read_field(reader, block, hs->layout.block_used);
    return used && !reader->failed ? block + hs->layout.block_size.value : 0;
}

static void read_sections(const struct layout *layout, struct reader *reader, struct blob *blob)
{
    addr_t at = blob->address;
    if (layout->nmethod_immutable_data.present) {
        addr_t data = read_field(reader, at, layout->nmethod_immutable_data);
        blob->scopes = (struct range){read_place(reader, at, layout->nmethod_scopes, data),
                                      read_place(reader, at, layout->nmethod_immutable_size, data)};
        blob->pc_records =
            (struct range){read_place(reader, at, layout->nmethod_pcs, data), blob->scopes.start};
    } else {
        blob->pc_records = (struct range){read_place(reader, at, layout->nmethod_pcs, at),
                                          read_place(reader, at, layout->nmethod_dependencies, at)};
        blob->scopes = (struct range){read_place(reader, at, layout->nmethod_scopes, at),
                                      blob->pc_records.start};
    }
    if (layout->blob_mutable_data.present) {
        addr_t data = read_field(reader, at, layout->blob_mutable_data);
        blob->oops = (struct range){blob->code.end, read_place(reader, at, layout->blob_size, at)};
        blob->metadata = (struct range){read_place(reader, at, layout->blob_relocation_size, data),
                                        read_place(reader, at, layout->blob_mutable_size, data)};
    } else if (layout->nmethod_immutable_data.present) { /* JDK 23 and 24 */
        blob->metadata =
            (struct range){read_place(reader, at, layout->nmethod_metadata, blob->code.end),
                           read_place(reader, at, layout->blob_size, at)};
        blob->oops = (struct range){blob->code.end, blob->metadata.start};
    } else {
        blob->metadata = (struct range){read_place(reader, at, layout->nmethod_metadata, at),
                                        blob->scopes.start};
        blob->oops =
            (struct range){read_place(reader, at, layout->nmethod_oops, at), blob->metadata.start};
    }
    const struct range sections[] = {blob->scopes, blob->pc_records, blob->oops, blob->metadata};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i].end - sections[i].start > MAX_BLOB_SIZE)
            reader_fail(reader, at);
}

static void read_handlers(const struct layout *layout, struct reader *reader, struct blob *blob)
{
    addr_t at = blob->address;
    addr_t exception_handler = read_place(reader, at, layout->nmethod_exception_handler, at);
    blob->handlers = blob->exception_handler = exception_handler;
    if (layout->nmethod_deopt_mh_handler.present)
        blob->deopt_handlers[1] = read_place(reader, at, layout->nmethod_deopt_mh_handler, at);
    if (!layout->nmethod_deopt_entry.present) {
        blob->deopt_handlers[0] = read_place(reader, at, layout->nmethod_deopt_handler, at);
        return;
    }
    /* From JDK 26 the handler is entered just after its call, and C2 has none for exceptions. */
    blob->deopt_handlers[0] = read_place(reader, at, layout->nmethod_deopt_entry, at);
    if (exception_handler < at) {
        blob->exception_handler = 0;
        blob->handlers = blob->deopt_handlers[0] - layout->port->call_size;
    }
}

static void read_method_part(struct hotspot *hs, struct reader *reader, struct blob *blob)
{
    const struct layout *layout = &hs->layout;
    addr_t at = blob->address;
    blob->method = hotspot_method_at(&hs->vm, read_field(reader, at, layout->nmethod_method));
    if (!blob->method) { /* its class was unloaded */
        blob->kind = BLOB_STUB;
        return;
    }
    blob->entry = read_place(reader, at, layout->nmethod_verified_entry, blob->code.start);
    blob->osr_bci = (int32_t)read_field(reader, at, layout->nmethod_entry_bci);
    if (blob->method->access & ACCESS_NATIVE) {
        /* The linkers of method handles are native methods that only pick a callee. */
        bool is_linker = equals(blob->method->holder->name, "java.lang.invoke.MethodHandle");
        blob->kind = is_linker ? BLOB_DISPATCH : BLOB_NATIVE_WRAPPER;
        blob->name = blob->method->name;
        blob->stubs = blob->code.end;
        return;
    }
    blob->tier = tier_name(hs, read_field(reader, at, layout->nmethod_level));
    blob->stubs = read_place(reader, at, layout->nmethod_stubs, at);
    read_handlers(layout, reader, blob);
    blob->original_pc_offset = read_signed_field(reader, at, layout->nmethod_original_pc);
    read_sections(layout, reader, blob);
}

static enum blob_kind kind_of(const struct layout *layout, struct reader *reader,
                              const struct blob *blob)
{
    if (ALL_PRESENT(layout->blob_kind, layout->kind_nmethod, layout->kind_upcall)) {
        uint64_t kind = read_field(reader, blob->address, layout->blob_kind);
        if (kind == layout->kind_nmethod.value || kind == layout->kind_upcall.value)
            return kind == layout->kind_nmethod.value ? BLOB_METHOD : BLOB_UPCALL;
    }
    for (size_t i = 0; i < COUNT_OF(kinds_by_name); i++)
        if (starts_with(blob->name, kinds_by_name[i].prefix))
            return kinds_by_name[i].kind;
    return BLOB_STUB;
}

static const struct blob *read_blob(struct hotspot *hs, addr_t at)
{
    const struct blob *known = map_get(&hs->now.blobs, at);
    if (known || !at)
        return known;
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    int64_t frame_words = read_signed_field(&reader, at, layout->blob_frame_words);
    struct blob blob = {
        .address = at,
        .name = read_c_string(&reader, &hs->vm.arena, read_field(&reader, at, layout->blob_name)),
        .code = {read_place(&reader, at, layout->blob_code, at),
                 read_place(&reader, at, layout->blob_data_offset, at)},
        .frame_size = frame_words > 0 ? (uint64_t)frame_words * WORD_SIZE : 0,
        .oop_maps = read_field(&reader, at, layout->blob_oop_maps),
        .osr_bci = NO_BCI};
    blob.kind = kind_of(layout, &reader, &blob);
    if (blob.kind == BLOB_METHOD)
        read_method_part(hs, &reader, &blob);
    if (reader.failed || blob.code.start < at || blob.code.end < blob.code.start ||
        blob.code.end - at > MAX_BLOB_SIZE || frame_words > MAX_FRAME_WORDS)
        return NULL;
    known = arena_copy(&hs->vm.arena, &blob, sizeof blob);
    map_put(&hs->vm.arena, &hs->now.blobs, at, known);
    return known;
}

const struct blob *blob_at(struct hotspot *hs, addr_t address)
{
    const struct code_heap *heap = code_heap_at(hs, address);
    struct reader reader = hotspot_reader(hs);
    return heap ? read_blob(hs, find_blob(hs, &reader, heap, address)) : NULL;
}

bool blob_is_unreadable(struct hotspot *hs, addr_t address)
{
    const struct code_heap *heap = code_heap_at(hs, address);
    struct reader reader = hotspot_reader(hs);
    addr_t blob = heap ? find_blob(hs, &reader, heap, address) : 0;
    return reader.failed || (blob && !read_blob(hs, blob));
}

blob_list method_blobs(struct hotspot *hs, const struct java_method *method)
{
    const struct layout *layout = &hs->layout;
    blob_list blobs = {0};
    LIST_EACH (heap, &hs->now.code_heaps) {
        struct reader reader = hotspot_reader(hs);
        for (addr_t block = heap->range.start; block < heap->range.end;) {
            addr_t at = block + layout->block_size.value;
            uint32_t segments = (uint32_t)read_field(&reader, block, layout->block_length);
            if (!segments)
                break;
            bool wanted =
                read_field(&reader, block, layout->block_used) &&
                (!method || read_field(&reader, at, layout->nmethod_method) == method->address);
            const struct blob *blob = wanted ? read_blob(hs, at) : NULL;
            if (blob && blob->method)
                LIST_ADD(&hs->vm.arena, &blobs, blob);
            block += (uint64_t)segments << heap->segment_shift;
        }
        if (reader.failed && !target_facts(hs->vm.target)->sparse)
            warn_partial(
                hs->vm.warnings,
                "compiled methods may be missing: the code cache breaks off at " ADDR_FORMAT,
                reader.failed_at);
    }
    return blobs;
}

const codelet_list *interpreter_codelets(struct hotspot *hs)
{
    const struct layout *layout = &hs->layout;
    codelet_list *codelets = &hs->now.codelets;
    struct reader reader = hotspot_reader(hs);
    if (codelets->count)
        return codelets;
    /* In all releases the code follows the header at the alignment of an entry point. */
    uint64_t alignment = max_u64(flag_or(hs, "CodeEntryAlignment", 1), 1);
    for (addr_t at = hs->now.interpreter.start;
         at < hs->now.interpreter.end && codelets->count < MAX_CODELETS;) {
        uint32_t size = (uint32_t)read_field(&reader, at, layout->codelet_size);
        addr_t description = read_field(&reader, at, layout->codelet_description);
        struct codelet codelet = {
            .range = {align_up(at + layout->codelet_header_size.value, alignment), at + size},
            .name = description ? read_c_string(&reader, &hs->vm.arena, description) : "",
            .bytecode = (int)read_signed_field(&reader, at, layout->codelet_bytecode)};
        if (reader.failed || !size)
            break;
        LIST_ADD(&hs->vm.arena, codelets, codelet);
        at += size;
    }
    return codelets;
}

const struct codelet *codelet_at(struct hotspot *hs, addr_t address)
{
    LIST_EACH (codelet, interpreter_codelets(hs))
        if (range_holds(codelet->range, address))
            return codelet;
    return NULL;
}
