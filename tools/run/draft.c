#include "run/draft.h"

struct draft *draft_begin(const struct invocation *call, jvmscope_session *session)
{
    struct draft *draft = checked(calloc(1, sizeof *draft));
    draft->call.command = call->command;
    draft->call.options = call->options;
    draft->call.option_count = call->option_count;
    draft->call.session = session;
    draft->call.out.file = checked(open_memstream(&draft->text, &draft->size));
    draft->call.json.out = &draft->call.out;
    return draft;
}

char *draft_end(struct draft *draft)
{
    out_flush(&draft->call.out);
    fclose(draft->call.out.file);
    char *text = checked(draft->text);
    place_cache_clear(&draft->call.places);
    free(draft->call.storage);
    free(draft);
    return text;
}
