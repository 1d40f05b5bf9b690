#include "openj9/options.h"

#include "base/text.h"
#include "openj9/j9.h"

#include <ctype.h>

enum { MAX_OPTIONS = 1 << 16 };

#define JAVA_COMMAND "-Dsun.java.command="

struct option {
    const char *text;
    const char *variable; /* of the environment, when it came from one */
    bool internal;
};

typedef LIST(struct option) option_list;

const char *j9_collector(struct vm *vm)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    const struct {
        uint64_t policy;
        const char *name;
    } policies[] = {
        {l->policy_gencon, "gencon"},         {l->policy_balanced, "balanced"},
        {l->policy_optthruput, "optthruput"}, {l->policy_optavgpause, "optavgpause"},
        {l->policy_metronome, "metronome"},   {l->policy_nogc, "nogc"},
    };
    uint64_t policy = j9_word(j9, j9_word(j9, j9->java_vm, l->vm_omr), l->omr_policy);
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        if (policy && policies[i].policy == policy)
            return policies[i].name;
    return NULL;
}

/*
 * The VM gives itself one of each of these, ahead of the user's, to say where its files are. The
 * launcher adds its own at the end.
 */
static void mark_internal(option_list *options)
{
    static const char *const prefixes[] = {"-Xoptionsfile=",
                                           "-Xlockword:mode=default",
                                           "-Xjcl:",
                                           "-XX:+EnsureHashed:java/lang/Class,java/lang/Thread",
                                           "-Dcom.ibm.oti.vm.bootstrap.library.path=",
                                           "-Dsun.boot.library.path=",
                                           "-Djava.library.path=",
                                           "-Djava.home=",
                                           "-Djava.ext.dirs=",
                                           "-Duser.dir="};
    bool seen[COUNT_OF(prefixes)] = {0};
    LIST_EACH (option, options) {
        option->internal = option->text[0] != '-' || starts_with(option->text, "-Dsun.java.");
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (!seen[i] && starts_with(option->text, prefixes[i]))
                option->internal = seen[i] = true;
    }
}

/* All that the VM was given: by the launcher, by files and by the environment. */
static option_list read_options(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    struct arena *arena = &j9->vm.arena;
    option_list options = {0};
    addr_t arguments = j9_word(j9, j9->java_vm, l->vm_arguments);
    if (!arguments)
        return options;
    struct reader reader = j9_reader(j9);
    addr_t given = read_pointer(&reader, arguments + l->arguments_given);
    addr_t details = read_pointer(&reader, arguments + l->arguments_details);
    addr_t items = read_pointer(&reader, given + l->given_options);
    uint32_t count = read_u32(&reader, given + l->given_count);
    for (uint32_t i = 0; i < count && i < MAX_OPTIONS && !reader.failed; i++) {
        addr_t text = read_pointer(&reader, items + i * l->option_size + l->option_text);
        addr_t variable = read_pointer(&reader, details + i * l->detail_size + l->detail_variable);
        struct option option = {.text = read_c_string(&reader, arena, text),
                                .variable =
                                    variable ? read_c_string(&reader, arena, variable) : NULL};
        if (!reader.failed)
            LIST_ADD(arena, &options, option);
    }
    if (options.count < count || reader.failed)
        warn_partial(j9->vm.warnings, "the VM's options could not be read whole");
    mark_internal(&options);
    return options;
}

const char *j9_command_line(struct vm *vm)
{
    option_list options = read_options(j9_of(vm));
    struct text text = {.arena = &vm->arena};
    const char *command = NULL;
    LIST_EACH (option, &options) {
        if (starts_with(option->text, JAVA_COMMAND))
            command = option->text + strlen(JAVA_COMMAND);
        else if (!option->internal)
            text_format(&text, "%s%s", text.length ? " " : "", option->text);
    }
    if (command)
        text_format(&text, "%s%s", text.length ? " " : "", command);
    return text.length ? text_string(&text) : NULL;
}

struct vm_flag option_as_flag(struct arena *arena, const char *option)
{
    bool named = starts_with(option, "-XX:");
    const char *name = option + (named ? strlen("-XX:") : strspn(option, "-"));
    if (named && (*name == '+' || *name == '-'))
        return (struct vm_flag){.name = name + 1, .value = *name == '+' ? "true" : "false"};
    size_t length = strcspn(name, named ? "=" : "=:0123456789");
    const char *value = name + length;
    value = !*value ? "true" : isdigit((unsigned char)*value) ? value : value + 1;
    return (struct vm_flag){.name = arena_substring(arena, name, length), .value = value};
}

void j9_flags(struct vm *vm, flag_list *flags)
{
    option_list options = read_options(j9_of(vm));
    LIST_EACH (option, &options) {
        if (option->text[0] != '-' || starts_with(option->text, "-D"))
            continue;
        struct vm_flag flag = option_as_flag(&vm->arena, option->text);
        flag.origin = option->variable   ? "environment"
                      : option->internal ? "default"
                                         : "command line";
        LIST_ADD(&vm->arena, flags, flag);
    }
}
