#include "analysis/code/bytecode_listing.h"
#include "analysis/code/code_comments.h"
#include "analysis/code/find_code.h"
#include "api/api.h"
#include "api/log.h"
#include "java/descriptor.h"

struct jvmscope_code {
    jvmscope_session *session;
    listing_list listings;
    const struct jvmscope_listing **reports; /* each made on first use */
};

static const struct jvmscope_position *wrap_position(struct vm *vm,
                                                     const struct source_position *position)
{
    const struct java_method *method = position->method;
    struct jvmscope_position report = {.class_name = method ? method->holder->name : NULL,
                                       .method = method ? method->name : NULL,
                                       .descriptor = method ? method->descriptor : NULL,
                                       .bci = position->bci,
                                       .file = position->file,
                                       .line = position->line,
                                       .mapped = api_mapped_line(vm, method, position->line)};
    return arena_copy(&vm->arena, &report, sizeof report);
}

static const struct jvmscope_instruction *wrap_line(struct vm *vm, const struct code_line *line)
{
    struct arena *arena = &vm->arena;
    LIST(const struct jvmscope_position *) positions = {0};
    LIST_EACH (position, &line->positions)
        LIST_ADD(arena, &positions, wrap_position(vm, position));
    struct jvmscope_instruction report = {.address = line->address,
                                          .bytes = line->bytes,
                                          .length = line->length,
                                          .text = line->text,
                                          .comment = line->comment,
                                          .label = line->label,
                                          .position_count = positions.count,
                                          .positions = positions.items,
                                          .current = line->current,
                                          .unproven = line->unproven,
                                          .trap_reason = line->trap.reason,
                                          .trap_action = line->trap.action,
                                          .trap_bytecode = line->trap_bytecode};
    return arena_copy(arena, &report, sizeof report);
}

static void add_parameters(struct vm *vm, const struct listing *listing,
                           struct jvmscope_listing *report)
{
    LIST(const struct jvmscope_parameter_place *) places = {0};
    LIST_EACH (parameter, &listing->parameters) {
        struct jvmscope_parameter_place place = {
            .name = parameter->name,
            .type = descriptor_class_name(&vm->arena, parameter->descriptor),
            .location = parameter_place_text(vm, parameter)};
        LIST_ADD(&vm->arena, &places, arena_copy(&vm->arena, &place, sizeof place));
    }
    report->parameter_count = places.count;
    report->parameters = places.items;
}

static const struct jvmscope_listing *wrap_listing(struct vm *vm, const struct listing *listing)
{
    LIST(const struct jvmscope_instruction *) lines = {0};
    LIST_EACH (line, &listing->lines)
        LIST_ADD(&vm->arena, &lines, wrap_line(vm, line));
    struct jvmscope_listing report = {.name = listing->name,
                                      .module = listing->module ? listing->module->name : NULL,
                                      .osr_bci = NO_BCI,
                                      .bytecode = listing->bytecode,
                                      .count = lines.count,
                                      .items = lines.items};
    if (listing->method) {
        report.class_name = listing->method->holder->name;
        report.method = listing->method->name;
        report.descriptor = listing->method->descriptor;
    }
    if (listing->blob && listing->method) {
        report.tier = listing->blob->tier;
        report.state = listing->blob->state;
        report.osr_bci = listing->blob->osr_bci;
        report.entry = listing->blob->entry;
    }
    add_parameters(vm, listing, &report);
    return arena_copy(&vm->arena, &report, sizeof report);
}

const struct jvmscope_listing *jvmscope_code_listing(const jvmscope_code *code, size_t index)
{
    if (index >= code->listings.count)
        return NULL;
    if (!code->reports[index]) {
        static const struct jvmscope_listing none = {.name = API_NO_TEXT, .osr_bci = NO_BCI};
        API_GUARD(code->session, NULL, &none);
        annotate_listing(code->session->vm, &code->listings.items[index]);
        code->reports[index] = wrap_listing(code->session->vm, &code->listings.items[index]);
    }
    return code->reports[index];
}

static const jvmscope_code *wrap_code(jvmscope_session *session, listing_list listings)
{
    jvmscope_code code = {session, listings,
                          API_ITEMS(session, struct jvmscope_listing, listings.count)};
    return API_KEEP(session, code);
}

static const jvmscope_code *read_code(jvmscope_session *session, const char *name, addr_t address,
                                      const struct jvmscope_code_options *options,
                                      jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_code_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read(session, error))
        return NULL;
    struct vm *vm = session->vm;
    listing_list listings = {0};
    struct error cause;
    if (!(name ? find_code_named(vm, name, wanted.bytecode, &listings, &cause)
               : find_code_at(vm, address, wanted.bytecode, &listings, &cause)))
        return api_error(error, &cause);
    return wrap_code(session, listings);
}

const jvmscope_code *jvmscope_read_code_at(jvmscope_session *session, jvmscope_address address,
                                           const struct jvmscope_code_options *options,
                                           jvmscope_error *error)
{
    return read_code(session, NULL, address, options, error);
}

const jvmscope_code *jvmscope_read_code_named(jvmscope_session *session, const char *name,
                                              const struct jvmscope_code_options *options,
                                              jvmscope_error *error)
{
    return read_code(session, name, 0, options, error);
}

const jvmscope_code *jvmscope_read_frame_code(const jvmscope_frame *frame, size_t context,
                                              const struct jvmscope_code_options *options,
                                              jvmscope_error *error)
{
    API_GUARD(frame->thread->session, error, NULL);
    struct jvmscope_code_options wanted;
    jvmscope_session *session = frame->thread->session;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_answer(session, error))
        return NULL;
    if (session->log)
        return wrap_code(session,
                         wanted.bytecode ? (listing_list){0} : api_logged_code(frame, context));
    const struct frame *inner = api_frame(frame);
    struct vm *vm = session->vm;
    listing_list listings = {0};
    if (!wanted.bytecode && is_code(vm, frame_lookup_pc(inner)))
        LIST_ADD(&vm->arena, &listings, list_around_frame(vm, inner, context, context));
    if (wanted.bytecode && inner->method && inner->kind != FRAME_NATIVE_METHOD && inner->bci >= 0)
        LIST_ADD(&vm->arena, &listings, list_bytecode(vm, inner->method, inner->bci, context));
    return wrap_code(session, listings);
}
