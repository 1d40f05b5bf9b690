#include "sweep/variant.h"

#include "command/output.h"

/*
 * Whether our options can go right after `java`. If not, they go in _JAVA_OPTIONS: the user's own
 * options would override ours, and a script may not pass arguments on at all.
 */
static bool takes_options_first(char *const *command)
{
    if (strcmp(file_name_of(command[0]), "java") != 0 || getenv("_JAVA_OPTIONS"))
        return false;
    for (char *const *argument = command + 1; *argument; argument++)
        if (starts_with(*argument, "-X") || **argument == '@')
            return false;
    return true;
}

static size_t length_of(char *const *list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return count;
}

struct variant variant_of(char *const *command, char *const *options)
{
    size_t count = length_of(command),
           added = takes_options_first(command) ? length_of(options) : 0;
    struct variant variant = {checked(calloc(count + added + 1, sizeof(char *))), NULL};
    variant.arguments[0] = command[0];
    memcpy(variant.arguments + 1, options, added * sizeof(char *));
    memcpy(variant.arguments + 1 + added, command + 1, (count - 1) * sizeof(char *));
    for (char *const *option = options + added; *option; option++) {
        OWNED_TEXT earlier = variant.java_options;
        const char *before = earlier ?: getenv("_JAVA_OPTIONS");
        variant.java_options = formatted("%s%s%s", before ?: "", before ? " " : "", *option);
    }
    return variant;
}

void variant_free(struct variant *variant)
{
    free(variant->arguments);
    free(variant->java_options);
}

static void write_word(FILE *file, const char *before, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=:,./@%";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    fprintf(file, "%s%s%s", ftell(file) ? " " : "", before, quote);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\'", file);
        fputc(*word, file);
    }
    fputs(quote, file);
}

char *variant_text(const struct variant *variant, const char *preload)
{
    char *text = NULL;
    size_t size;
    FILE *file = checked(open_memstream(&text, &size));
    if (preload)
        write_word(file, "LD_PRELOAD=", preload);
    if (variant->java_options)
        write_word(file, "_JAVA_OPTIONS=", variant->java_options);
    for (char *const *argument = variant->arguments; *argument; argument++)
        write_word(file, "", *argument);
    fclose(file);
    return checked(text);
}
