/* A session that has run out of memory may hold half-filled caches, so it answers nothing more. */
#include "api/api.h"

void api_give_up(jvmscope_session *session, jvmscope_error *error)
{
    session->out_of_memory = true;
    if (session->parent) {
        api_give_up(session->parent, error);
        return;
    }
    jvmscope_resume(session);
    api_fail(error, ERROR_SYSTEM, OUT_OF_MEMORY_TEXT);
}

bool jvmscope_ran_out_of_memory(const jvmscope_session *session)
{
    return session->out_of_memory;
}
