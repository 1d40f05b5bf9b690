#include "analysis/code_comments.h"
#include "api/api.h"
#include "java/strings.h"

static struct jvmscope_compilation describe(struct vm *vm, const struct vm_thread *thread,
                                            const struct vm_compilation *compilation)
{
    const struct java_method *method = compilation->method;
    return (struct jvmscope_compilation){
        .thread_name = thread->name,
        .tid = thread->tid,
        .class_name = method->holder->name,
        .method = method->name,
        .descriptor = method->descriptor,
        .title = escape_text(&vm->arena, method_title(&vm->arena, method), ESCAPE_CONTROLS),
        .tier = compilation->tier,
        .osr_bci = compilation->osr_bci,
        .file = method->holder->source_file,
        .line = vm_line(vm, method, compilation->osr_bci == NO_BCI ? 0 : compilation->osr_bci)};
}

const struct jvmscope_compilations *jvmscope_read_compilations(jvmscope_session *session,
                                                               jvmscope_error *error)
{
    if (!api_may_read(session, error))
        return NULL;
    struct vm *vm = session->vm;
    const vm_thread_list *threads = api_thread_records(session);
    const struct jvmscope_compilation **items =
        API_ITEMS(session, struct jvmscope_compilation, threads->count);
    struct jvmscope_compilations report = {.items = items};
    LIST_EACH (thread, threads) {
        struct vm_compilation compilation;
        if (!vm->ops->compiling(vm, thread, &compilation))
            continue;
        struct jvmscope_compilation item = describe(vm, thread, &compilation);
        items[report.count++] = API_KEEP(session, item);
    }
    return API_KEEP(session, report);
}
