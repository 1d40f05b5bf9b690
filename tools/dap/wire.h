/* The protocol's framing: headers, an empty line, and a JSON object. */
#pragma once

#include "command/json.h"

struct wire {
    FILE *in;
    struct output *out;
    json_int_t sent;
    bool lost;        /* after a bad header, where the next message starts is not known */
    uint64_t to_skip; /* bytes left of an oversized message that was already refused */
    bool cut_short;   /* the input ended inside a message */
};

/*
 * Returns false at the end of the input. Otherwise it sets either the message, or a problem that
 * the caller frees.
 */
bool wire_read(struct wire *wire, json_t **message, char **problem);
/* Numbers the message, and takes over the reference. */
void wire_write(struct wire *wire, json_t *message);
