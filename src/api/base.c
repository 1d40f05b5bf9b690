#include "api/api.h"
#include "java/strings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)JVMSCOPE_ERROR_SYSTEM == (int)ERROR_SYSTEM, "the codes are the same");

const char *jvmscope_version(void)
{
    return JVMSCOPE_VERSION_TEXT;
}

static char *escaped_copy(const char *text, enum jvmscope_escape_mode mode)
{
    SCRATCH_ARENA(scratch);
    const char *escaped = escape_text(
        &scratch, text, mode == JVMSCOPE_ESCAPE_INVALID ? ESCAPE_INVALID : ESCAPE_CONTROLS);
    if (escaped == text || strcmp(escaped, text) == 0)
        return NULL;
    char *copy = strdup(escaped);
    if (!copy)
        out_of_memory();
    return copy;
}

char *jvmscope_escape(const char *text, enum jvmscope_escape_mode mode)
{
    IF_OUT_OF_MEMORY () {
        /* To a caller that ignores errno, NULL would say that the text is safe. */
        char *stand_in = strdup(API_NO_TEXT);
        errno = ENOMEM;
        return stand_in;
    }
    char *copy = escaped_copy(text, mode);
    errno = 0;
    return copy;
}

void *api_error(jvmscope_error *error, const struct error *cause)
{
    return api_fail(error, cause->code, "%s", cause->message);
}

void *api_fail(jvmscope_error *error, enum error_code code, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    error->code = (enum jvmscope_error_code)code;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return NULL;
}

bool api_options(void *ours, size_t size, const void *theirs, jvmscope_error *error)
{
    memset(ours, 0, size);
    if (!theirs)
        return true;
    size_t given = *(const size_t *)theirs;
    if (given < sizeof given)
        return api_fail(error, ERROR_USAGE, "the options have no size; set it to their sizeof");
    for (size_t i = size; i < given; i++)
        if (((const char *)theirs)[i])
            return api_fail(error, ERROR_UNSUPPORTED,
                            "an option is set that libjvmscope %s does not know; upgrade it",
                            jvmscope_version());
    memcpy(ours, theirs, min_u64(size, given));
    return true;
}
