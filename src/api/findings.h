/* What findings.c shares with the heap's graph. */
#pragma once

#include "api/api.h"
#include "findings/inquiry.h"

/* Runs all the detectors that need no graph. The target may be read. */
struct inquiry api_inquire(jvmscope_session *session,
                           const struct jvmscope_finding_options *options, struct watch *watch);
const struct jvmscope_findings *api_findings(jvmscope_session *session,
                                             const struct inquiry *inquiry);
/* A graph_request's `release`, whose context is the session. */
bool api_release(void *session);
