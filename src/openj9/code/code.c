#include "openj9/code/code.h"

#include "openj9/code/jit.h"
#include "vm/tracing.h"

static void add_label(struct j9 *j9, struct code_blob *blob, addr_t address, const char *name)
{
    LIST_ADD(&j9->vm.arena, &blob->labels, (struct code_label){address, name});
}

static const struct code_blob *blob_of(struct j9 *j9, const struct jit_body *body)
{
    struct code_blob *blob = map_get(&j9->now.blobs, body->address);
    if (blob)
        return blob;
    blob = ARENA_NEW(&j9->vm.arena, struct code_blob);
    *blob = (struct code_blob){.method = &body->method->java,
                               .tier = body->tier,
                               .level = NOT_RECORDED,
                               .id = NOT_RECORDED,
                               .state = body->recompiled ? "recompiled" : NULL,
                               .osr_bci = NO_BCI,
                               .ranges = {body->warm, body->cold},
                               .entry = body->entry};
    add_label(j9, blob, body->warm.start, "entry from the interpreter");
    add_label(j9, blob, blob->entry, "entry from compiled code");
    if (body->cold.start)
        add_label(j9, blob, body->cold.start, "cold code");
    map_put(&j9->vm.arena, &j9->now.blobs, body->address, blob);
    return blob;
}

const struct code_blob *j9_code_at(struct vm *vm, addr_t address)
{
    const struct jit_body *body = jit_body_at(j9_of(vm), address);
    return body ? blob_of(j9_of(vm), body) : NULL;
}

void j9_compiled_versions(struct vm *vm, const struct java_method *method, code_blob_list *versions)
{
    jit_body_list bodies = {0};
    jit_bodies(j9_of(vm), method->address, &bodies);
    LIST_EACH (body, &bodies)
        if ((*body)->atlas)
            LIST_ADD(&vm->arena, versions, blob_of(j9_of(vm), *body));
}

void j9_code_positions(struct vm *vm, const struct code_blob *blob, code_position_list *positions)
{
    struct j9 *j9 = j9_of(vm);
    struct jit_body *body = jit_body_at(j9, blob->ranges[0].start);
    if (!body)
        return;
    jit_read_maps(j9, body);
    LIST_EACH (map, &body->maps) {
        addr_t address = body->warm.start + map->offset;
        struct instruction instruction;
        jit_level_list levels = {0};
        if (!instruction_at(vm, address, &instruction) ||
            !jit_levels(j9, body, map->position, &vm->arena, &levels))
            continue;
        struct code_position position = {.address = address + instruction.length};
        LIST_EACH (level, &levels)
            LIST_ADD(&vm->arena, &position.levels,
                     (struct inline_level){&level->method->java, level->bci});
        LIST_ADD(&vm->arena, positions, position);
    }
}
