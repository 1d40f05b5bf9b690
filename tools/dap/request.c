/* A request's arguments, and the numbers by which they name frames and values. */
#include "dap/server.h"

#include <inttypes.h>

void refuse(struct request *request, char *reason)
{
    if (request->failure)
        free(reason);
    else
        request->failure = reason;
}

void refuse_for(struct request *request, const jvmscope_error *error)
{
    refuse(request, formatted("%s", error->message));
}

const json_t *argument(const struct request *request, const char *name)
{
    const json_t *value = json_object_get(request->arguments, name);
    return json_is_null(value) ? NULL : value;
}

bool require(struct request *request, const char *name)
{
    if (!argument(request, name))
        refuse(request, formatted("the argument \"%s\" is missing", name));
    return !request->failure;
}

const char *text_argument(struct request *request, const char *name)
{
    const json_t *value = argument(request, name);
    if (value && !json_is_string(value))
        refuse(request, formatted("\"%s\" must be a string", name));
    return json_string_value(value);
}

bool flag_argument(struct request *request, const char *name, bool absent)
{
    const json_t *value = argument(request, name);
    if (value && !json_is_boolean(value))
        refuse(request, formatted("\"%s\" must be true or false", name));
    return json_is_boolean(value) ? json_is_true(value) : absent;
}

int64_t number_argument(struct request *request, const char *name, int64_t least, int64_t most,
                        int64_t absent)
{
    const json_t *value = argument(request, name);
    int64_t number = json_integer_value(value);
    if (json_is_integer(value) && number >= least && number <= most)
        return number;
    if (value)
        refuse(request, formatted("\"%s\" must be an integer from %" PRId64 " to %" PRId64, name,
                                  least, most));
    return absent;
}

json_int_t add_handle(struct server *server, struct handle handle)
{
    if (server->handle_count == server->handle_capacity) {
        server->handle_capacity = 2 * server->handle_capacity + 1;
        server->handles =
            checked(reallocarray(server->handles, server->handle_capacity, sizeof handle));
    }
    if (handle.expression)
        handle.expression = checked(strdup(handle.expression));
    server->handles[server->handle_count++] = handle;
    return server->retired_handles + (json_int_t)server->handle_count;
}

const struct handle *find_handle(const struct server *server, json_int_t number)
{
    uint64_t index = (uint64_t)(number - server->retired_handles - 1);
    return index < server->handle_count ? &server->handles[index] : NULL;
}

const struct handle *handle_argument(struct request *request, const char *name)
{
    int64_t number = number_argument(request, name, 0, INT32_MAX, 0);
    if (!require(request, name))
        return NULL;
    const struct handle *handle = find_handle(request->server, number);
    if (handle)
        return handle;
    refuse(request,
           formatted("%s %" PRId64 " is unknown, or from an earlier snapshot", name, number));
    return NULL;
}

const jvmscope_frame *frame_argument(struct request *request)
{
    const struct handle *handle = handle_argument(request, "frameId");
    if (handle && handle->kind != HANDLE_FRAME)
        refuse(request, formatted("that frameId is no frame's; take one from stackTrace"));
    return handle && !request->failure ? handle->frame : NULL;
}

void retire_handles(struct server *server)
{
    for (size_t i = 0; i < server->handle_count; i++)
        free(server->handles[i].expression);
    server->retired_handles += (json_int_t)server->handle_count;
    server->handle_count = 0;
}
