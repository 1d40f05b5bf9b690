/* Why the editor stops, and on which thread: the crash, or what `why` finds. */
#include "dap/inferior.h"

#include <inttypes.h>

/* Compares ids: when unmounted threads are listed too, the handles differ from the crash's. */
bool has_crashed(const struct server *server, const jvmscope_thread *thread)
{
    const jvmscope_thread *crashed = server->crash->crashed ? server->crash->thread : NULL;
    return crashed && jvmscope_thread_tid(crashed) == jvmscope_thread_tid(thread) &&
           jvmscope_thread_carrier(crashed) == jvmscope_thread_carrier(thread);
}

static json_t *crash_name(const struct jvmscope_crash *crash)
{
    return json_text(crash->signal_name ?: jvmscope_crash_kind_name(crash->kind));
}

static json_t *crash_text(const struct jvmscope_crash *crash)
{
    OWNED_TEXT place = crash->has_fault_address
                           ? formatted(" (address 0x%" PRIx64 ")", crash->fault_address)
                           : NULL;
    OWNED_TEXT text = formatted("%s%s%s%s", crash->description, place ? place : "",
                                crash->message ? ": " : "", crash->message ?: "");
    return json_text(text);
}

void describe_crash(const struct server *server, json_t *body)
{
    put(body, "description", crash_name(server->crash));
    put(body, "text", crash_text(server->crash));
}

static const struct jvmscope_finding *first_problem(const struct server *server)
{
    const struct jvmscope_findings *findings = server->findings;
    return findings && findings->count && findings->items[0]->problem ? findings->items[0] : NULL;
}

static bool is_involved(const struct jvmscope_finding *finding, const jvmscope_thread *thread)
{
    for (size_t i = 0; finding && i < finding->threads->count; i++)
        if (equals(finding->threads->items[i], jvmscope_thread_name(thread)))
            return true;
    return false;
}

/* Each bit outweighs all that follow it. */
static unsigned interest(const struct server *server, const jvmscope_thread *thread)
{
    const struct jvmscope_thread_details *details = jvmscope_read_thread_details(thread, NULL);
    bool involved = is_involved(first_problem(server), thread);
    bool java = jvmscope_thread_is_java(thread), in_java = jvmscope_thread_telling_frame(thread);
    const bool traits[] = {
        has_crashed(server, thread),
        involved,
        /* A bystander may have the same name. */
        involved && details && details->wait && jvmscope_wait_holder(details->wait),
        java && equals(jvmscope_thread_name(thread), "main"),
        java && in_java && details && details->has_daemon && !details->daemon,
        java,
    };
    unsigned score = 0;
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        score = score << 1 | traits[i];
    return score;
}

static size_t thread_to_show(const struct server *server)
{
    size_t best = 0;
    unsigned most = 0;
    for (size_t i = 0; i < server->threads->count; i++) {
        unsigned score = interest(server, server->threads->items[i]);
        if (score > most) {
            most = score;
            best = i;
        }
    }
    return best;
}

static char *headline(const struct jvmscope_finding *finding)
{
    return formatted("%s%s%s", finding->problem ? "" : "Note: ", finding->summary,
                     finding->certain ? "" : " (not certain)");
}

static void send_findings(struct server *server)
{
    for (size_t i = 0; server->findings && i < server->findings->count; i++) {
        const struct jvmscope_finding *finding = server->findings->items[i];
        OWNED_TEXT first = headline(finding);
        send_output(server, "", first);
        for (size_t j = 0; j < finding->evidence->count; j++)
            send_output(server, "  ", finding->evidence->items[j]);
        for (size_t j = 0; j < finding->next->count; j++)
            send_output(server, "  next: ", finding->next->items[j]);
    }
}

/* A problem counts as an exception, since that is what an editor shows beside the source. */
void announce_stop(struct server *server)
{
    if (!server->configured || !server->stopped)
        return;
    send_findings(server);
    const struct jvmscope_finding *problem = first_problem(server);
    json_t *body =
        json_pack("{sssb}", "reason", server->crash->crashed || problem ? "exception" : "pause",
                  "allThreadsStopped", true);
    if (server->threads->count)
        put_number(body, "threadId", thread_id(server, thread_to_show(server)));
    if (server->crash->crashed) {
        describe_crash(server, body);
    } else if (problem) {
        OWNED_TEXT name = formatted("%s%s", problem->id, problem->certain ? "" : "?");
        OWNED_TEXT text = headline(problem);
        put_text(body, "description", name);
        put_text(body, "text", text);
    } else {
        put_text(body, "description", jvmscope_is_live(server->session) ? "Snapshot" : "Core dump");
    }
    send_event(server, "stopped", body);
}

static json_t *problem_text(const struct jvmscope_finding *problem)
{
    OWNED_TEXT text = headline(problem);
    for (size_t i = 0; i < problem->evidence->count; i++) {
        OWNED_TEXT before = text;
        text = formatted("%s\n  %s", before, problem->evidence->items[i]);
    }
    return json_text(text);
}

void on_exception_info(struct request *request)
{
    const struct server *server = request->server;
    if (server->inferior && describe_throw(request))
        return;
    const jvmscope_thread *thread = thread_argument(request);
    const struct jvmscope_finding *problem = server->crash->crashed ? NULL : first_problem(server);
    if (thread && has_crashed(server, thread)) {
        put(request->body, "exceptionId", crash_name(server->crash));
        put(request->body, "description", crash_text(server->crash));
    } else if (thread && problem &&
               (is_involved(problem, thread) ||
                thread == server->threads->items[thread_to_show(server)])) {
        put_text(request->body, "exceptionId", problem->id);
        put(request->body, "description", problem_text(problem));
    } else {
        refuse(request, formatted("that thread has not crashed, and has no part in a problem"));
    }
    put_text(request->body, "breakMode", "unhandled");
}
