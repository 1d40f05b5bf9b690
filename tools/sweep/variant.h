/* The user's command with some JVM options added. */
#pragma once

enum { MAX_ADDED_OPTIONS = 3 };

struct variant {
    char **arguments;   /* they point to the command's and the options' texts */
    char *java_options; /* the value for _JAVA_OPTIONS, or NULL to leave that as it is */
};

/* Both lists end in NULL. */
struct variant variant_of(char *const *command, char *const *options);
void variant_free(struct variant *variant);
/* The command line, quoted for a shell, to free(). `preload` may be NULL. */
char *variant_text(const struct variant *variant, const char *preload);
