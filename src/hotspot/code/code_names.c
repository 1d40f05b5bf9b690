#include "hotspot/code/code_names.h"

#include "base/text.h"
#include "hotspot/code/sites.h"
#include "hotspot/code/traps.h"
#include "hotspot/gc/references.h"
#include "hotspot/gc/zgc.h"
#include "hotspot/metadata/methods.h"

enum { MAX_STUBS = 1 << 14 };

/* The VM lists its stubs, but only libjvm's symbol table leads to that list. */
static void read_stubs(struct hotspot *hs)
{
    enum { NEXT, NAME = 2, FIRST_BOUND };
    struct reader reader = hotspot_reader(hs);
    addr_t list = module_symbol(hs->vm.native, hs->libjvm, "_ZN12StubCodeDesc5_listE");
    for (addr_t stub = read_pointer(&reader, list); stub && hs->now.stubs.count < MAX_STUBS;
         stub = read_pointer(&reader, word_at(stub, NEXT))) {
        addr_t bounds = word_at(stub, FIRST_BOUND);
        if (!in_code_cache(hs, read_pointer(&reader, bounds)))
            bounds += WORD_SIZE; /* JDK 8 numbers them */
        struct codelet named = {
            .range = {read_pointer(&reader, bounds), read_pointer(&reader, word_at(bounds, 1))},
            .name =
                read_c_string(&reader, &hs->vm.arena, read_pointer(&reader, word_at(stub, NAME)))};
        if (!reader.failed)
            LIST_ADD(&hs->vm.arena, &hs->now.stubs, named);
    }
    hs->now.stubs_read = true;
}

static const struct codelet *piece_at(struct hotspot *hs, const struct blob *blob, addr_t address)
{
    if (blob->kind == BLOB_INTERPRETER)
        return codelet_at(hs, address);
    if (!starts_with(blob->name, "StubRoutines") && !starts_with(blob->name, "MethodHandles"))
        return NULL;
    if (!hs->now.stubs_read)
        read_stubs(hs);
    LIST_EACH (stub, &hs->now.stubs)
        if (range_holds(stub->range, address) && range_holds(blob->code, stub->range.start) &&
            stub->range.end <= blob->code.end)
            return stub;
    return NULL;
}

const char *stub_name(struct hotspot *hs, const struct blob *blob, addr_t address)
{
    const struct codelet *piece = piece_at(hs, blob, address);
    if (piece && blob->kind == BLOB_INTERPRETER)
        return arena_format(&hs->vm.arena, "Interpreter: %s", piece->name);
    return piece ? piece->name : blob->name;
}

static void add_label(struct hotspot *hs, struct code_blob *code, addr_t address, const char *name)
{
    if (range_holds(code->ranges[0], address))
        LIST_ADD(&hs->vm.arena, &code->labels, (struct code_label){address, name});
}

/* A call of an interpreted method goes through a stub that first names the method. */
static void label_call_stubs(struct hotspot *hs, const struct blob *blob, struct code_blob *code)
{
    struct reader reader = hotspot_reader(hs);
    addr_t end = min_u64(blob->handlers, blob->code.end);
    for (addr_t at = max_u64(blob->stubs, blob->code.start); at < end && !reader.failed;
         at += hs->vm.cpu->instruction_alignment) {
        addr_t method = port_of(hs)->call_stub_method(&reader, at);
        const struct java_method *callee = method ? hotspot_method_at(&hs->vm, method) : NULL;
        if (callee)
            add_label(hs, code, at,
                      arena_format(&hs->vm.arena, "to %s.%s in the interpreter",
                                   callee->holder->name, callee->name));
    }
}

static void describe_method(struct hotspot *hs, const struct blob *blob, struct code_blob *code)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    int64_t state = read_signed_field(&reader, blob->address, layout->nmethod_state);
    code->method = blob->method;
    code->tier = blob->tier;
    code->level = (int)read_signed_field(&reader, blob->address, layout->nmethod_level);
    code->id = layout->nmethod_id.present
                   ? read_signed_field(&reader, blob->address, layout->nmethod_id)
                   : NOT_RECORDED;
    code->state = state < 0 ? "not installed" : state > 0 ? "not entrant" : NULL;
    if (blob->osr_bci == NO_BCI) {
        addr_t checked =
            read_place(&reader, blob->address, layout->nmethod_entry, blob->code.start);
        if (checked != blob->entry)
            add_label(hs, code, checked, "entry that checks the receiver's class");
        add_label(hs, code, code->entry = blob->entry, "entry");
    } else {
        add_label(hs, code, read_field(&reader, blob->address, layout->nmethod_osr_entry),
                  "OSR entry");
    }
    label_call_stubs(hs, blob, code);
    if (blob->stubs != blob->handlers)
        add_label(hs, code, blob->stubs, "call stubs");
    add_label(hs, code, blob->exception_handler, "exception handler");
    add_label(hs, code, blob->deopt_handlers[0], "deoptimization handler");
    add_label(hs, code, blob->deopt_handlers[1], "method handle deoptimization handler");

    uint32_t colour = zgc_code_colour(hs, blob->entry);
    for (addr_t slot = blob->oops.start; slot < blob->oops.end; slot += WORD_SIZE) {
        addr_t object = live_object(read_reference(hs, slot, REFERENCE_PLAIN, colour));
        if (object)
            LIST_ADD(&hs->vm.arena, &code->objects, object);
    }
    for (addr_t slot = blob->metadata.start; slot < blob->metadata.end && !reader.failed;
         slot += WORD_SIZE)
        LIST_ADD(&hs->vm.arena, &code->metadata, read_pointer(&reader, slot));
}

/* Without symbols, the few stubs that the VM exports at least get labels. */
static void label_exported_stubs(struct hotspot *hs, struct code_blob *code)
{
    static_item_list stubs = structs_statics(&hs->structs, &hs->vm.arena, "StubRoutines");
    LIST_EACH (stub, &stubs) {
        struct reader reader = hotspot_reader(hs);
        if (!strstr(stub->name, "table"))
            add_label(hs, code, read_pointer(&reader, stub->address), stub->name + 1);
    }
}

static const struct code_blob *describe(struct hotspot *hs, const struct blob *blob, addr_t address)
{
    const struct codelet *piece = piece_at(hs, blob, address);
    struct range range = piece ? piece->range : blob->code;
    /* A blob and its first piece start at the same address. */
    uint64_t key = piece ? range.start : blob->address;
    struct code_blob *code = map_get(&hs->now.described_blobs, key);
    if (code)
        return code;
    code = ARENA_NEW(&hs->vm.arena, struct code_blob);
    *code = (struct code_blob){.ranges = {range}, .osr_bci = blob->osr_bci};
    code->in_interpreter = blob->kind == BLOB_INTERPRETER;
    if (blob->method)
        describe_method(hs, blob, code);
    else
        code->name = stub_name(hs, blob, address);
    if (!blob->method && equals(blob->name, "UncommonTrapBlob"))
        code->read_trap = read_trap_request;
    if (!piece && starts_with(blob->name, "StubRoutines"))
        label_exported_stubs(hs, code);
    map_put(&hs->vm.arena, &hs->now.described_blobs, key, code);
    return code;
}

const struct code_blob *hotspot_code_at(struct vm *vm, addr_t address)
{
    const struct blob *blob = blob_at(hotspot_of(vm), address);
    return blob ? describe(hotspot_of(vm), blob, address) : NULL;
}

void hotspot_compiled_versions(struct vm *vm, const struct java_method *method,
                               code_blob_list *versions)
{
    blob_list blobs = method_blobs(hotspot_of(vm), method);
    LIST_EACH (blob, &blobs)
        LIST_ADD(&vm->arena, versions, describe(hotspot_of(vm), *blob, (*blob)->code.start));
}

void hotspot_code_positions(struct vm *vm, const struct code_blob *code,
                            code_position_list *positions)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct blob *blob = blob_at(hs, code->ranges[0].start);
    for (size_t i = 0; blob && i < site_record_count(hs, blob); i++) {
        struct site site = site_of_record(hs, blob, i);
        struct code_position position = {.address = site.pc};
        LIST_EACH (scope, &site.scopes)
            LIST_ADD(&vm->arena, &position.levels,
                     (struct inline_level){scope->method, scope->bci});
        if (position.levels.count)
            LIST_ADD(&vm->arena, positions, position);
    }
}

void hotspot_parameter_locations(struct vm *vm, const enum java_type *types, size_t count,
                                 struct value_location *locations)
{
    enum { FLOAT_REGISTERS = 8 };
    const struct port *port = port_of(hotspot_of(vm));
    unsigned integers = 0, floats = 0;
    addr_t offset = vm->cpu->call_pushes;
    for (size_t i = 0; i < count; i++) {
        bool is_float = types[i] == JAVA_FLOAT || types[i] == JAVA_DOUBLE;
        locations[i] = (struct value_location){.kind = LOCATION_REGISTER};
        if (is_float && floats < FLOAT_REGISTERS)
            locations[i].register_number = port->first_float_parameter + floats++;
        else if (!is_float && integers < port->integer_parameter_count)
            locations[i].register_number = port->integer_parameters[integers++];
        else
            locations[i] = (struct value_location){.kind = LOCATION_MEMORY, .address = offset};
        offset += locations[i].kind == LOCATION_MEMORY ? WORD_SIZE : 0;
    }
}
