/* What a session on an error log answers in the place of a target's memory. */
#pragma once

#include "analysis/code/find_code.h"
#include "api/api.h"

/* Gives the session an empty target and VM, and the log's thread. */
void api_open_log(jvmscope_session *session);
/* With what a proven file adds. */
const struct logged_place *api_logged_place(jvmscope_session *session, const struct frame *frame);
const struct jvmscope_info *api_logged_info(jvmscope_session *session);
const struct jvmscope_modules *api_logged_modules(jvmscope_session *session);
/* The faulting instruction, and so many after it. */
listing_list api_logged_code(const jvmscope_frame *frame, size_t count);
const struct jvmscope_frame_layout *api_logged_layout(const jvmscope_frame *frame);
