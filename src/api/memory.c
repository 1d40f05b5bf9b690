#include "api/api.h"

bool jvmscope_read_memory(jvmscope_session *session, jvmscope_address address, void *buffer,
                          size_t *size, jvmscope_error *error)
{
    API_GUARD(session, error, false);
    if (!api_may_read(session, error))
        return false;
    size_t done = 0;
    while (done < *size) {
        size_t part = min_u64(*size - done, TARGET_PAGE_SIZE - (address + done) % TARGET_PAGE_SIZE);
        if (!target_read(session->target, address + done, (uint8_t *)buffer + done, part))
            break;
        done += part;
    }
    *size = done;
    return true;
}
