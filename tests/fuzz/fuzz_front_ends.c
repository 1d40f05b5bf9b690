/* What the front ends read from other programs. */
#include "../../src/dap/wire.h"
#include "fuzz.h"

static void fuzz_dap_framing(struct arena *arena, struct cursor *input)
{
    if (!input->size)
        return;
    struct wire wire = {
        .in = fmemopen(arena_copy(arena, input->bytes, input->size), input->size, "r")};
    json_t *message;
    char *problem = NULL;
    for (size_t count = 0; wire_read(&wire, &message, &problem); count++) {
        REQUIRE(!message != !problem && count <= input->size);
        json_decref(message);
        free(problem);
        problem = NULL;
    }
    fclose(wire.in);
}

static void seed_dap_framing(UNUSED struct arena *arena)
{
    SEED_TEXT("Content-Length: 9\r\n\r\n{\"seq\":1}content-length:2\nOther: x\n\n{}");
    SEED_TEXT("garbage\r\n\r\nContent-Length: 99999999\r\n\r\n{}");
}

FUZZ_TARGET(dap_framing)
