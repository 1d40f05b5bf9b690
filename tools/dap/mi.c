#include "dap/mi.h"

#include "command/command.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_NESTING = 32, EXIT_PATIENCE_MS = 5000 };

static char unescaped(const char **next)
{
    static const char letters[] = "ntrbfea", meanings[] = "\n\t\r\b\f\033\a";
    const char *letter = strchr(letters, **next);
    int code = 0, digits = 0;
    while (digits < 3 && **next >= '0' && **next <= '7') {
        code = code * 8 + *(*next)++ - '0';
        digits++;
    }
    if (digits || !**next)
        return (char)code;
    char plain = *(*next)++;
    return letter ? meanings[letter - letters] : plain;
}

static json_t *parse_string(const char **next)
{
    OWNED_TEXT text = checked(calloc(strlen(*next) + 1, 1));
    char *end = text;
    for (++*next; **next && **next != '"'; end++)
        if ((*end = *(*next)++) == '\\')
            *end = unescaped(next);
    *next += **next == '"';
    return json_text(text);
}

/* Fills an object, or an array, whose elements' names are dropped. */
static json_t *parse_results(const char **next, json_t *into, int depth)
{
    while (**next && !strchr("}]", **next) && depth < MAX_NESTING) {
        *next += **next == ',';
        size_t length = strcspn(*next, "=\"{[");
        OWNED_TEXT name = formatted("%.*s", (int)length, *next);
        *next += length + ((*next)[length] == '=');
        if (!**next || !strchr("\"{[", **next))
            break;
        json_t *value =
            **next == '"'
                ? parse_string(next)
                : parse_results(next, *(*next)++ == '{' ? json_object() : json_array(), depth + 1);
        if (json_is_array(into))
            json_array_append_new(into, value);
        else
            json_object_set_new_nocheck(into, name, value);
    }
    *next += **next != '\0';
    return into;
}

static json_t *parse_record(const char *line)
{
    json_t *record = checked(json_object());
    bool is_stream = *line && strchr("~@&", *line) && line[1] == '"';
    if (!is_stream && !(*line && strchr("^*=+", *line))) { /* from a child of gdb's */
        OWNED_TEXT text = formatted("%s\n", line);
        put_text(record, "kind", "&");
        put_text(record, "text", text);
        return record;
    }
    size_t length = is_stream ? 1 : strcspn(line, ",");
    OWNED_TEXT kind = formatted("%.*s", (int)length, line);
    line += length;
    if (is_stream)
        put(record, "text", parse_string(&line));
    else
        parse_results(&line, record, 0);
    put_text(record, "kind", kind);
    return record;
}

const char *mi_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

int64_t mi_number(const json_t *object, const char *key)
{
    const char *text = mi_text(object, key);
    return (int64_t)strtoull(text, NULL, strncmp(text, "0x", 2) == 0 ? 16 : 10);
}

char *mi_quoted(const char *text)
{
    char *quoted = checked(calloc(strlen(text) + 1, sizeof "\\000")), *end = quoted;
    *end++ = '"';
    for (; *text; text++) {
        if (iscntrl((unsigned char)*text))
            end += sprintf(end, "\\%03o", *text);
        else
            end += sprintf(end, strchr("\"\\", *text) ? "\\%c" : "%c", *text);
    }
    *end = '"';
    return quoted;
}

/* gdb dies with us, and the kernel then ends the program that gdb started. */
static void become_gdb(char *const *arguments, const char *directory, int channel, int failure)
{
    signal(SIGPIPE, SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && setsid() >= 0 &&
        (!directory || chdir(directory) == 0) && dup2(channel, STDIN_FILENO) >= 0 &&
        dup2(channel, STDOUT_FILENO) >= 0 && dup2(channel, STDERR_FILENO) >= 0)
        execvp(arguments[0], arguments);
    int cause = errno;
    _exit(write(failure, &cause, sizeof cause) > 0 ? EXIT_FAILURE : EXIT_NO_ANSWER);
}

bool mi_start(struct mi *mi, char *const *arguments, const char *directory)
{
    int channel[2], failure[2], cause = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
        return false;
    *mi = (struct mi){.from = checked(fdopen(channel[0], "r")), .notices = checked(json_array())};
    setvbuf(mi->from, NULL, _IONBF, 0);
    if (pipe2(failure, O_CLOEXEC) == 0) {
        if ((mi->pid = fork()) == 0)
            become_gdb(arguments, directory, channel[1], failure[1]);
        cause = mi->pid < 0 ? errno : 0;
        close(failure[1]);
        if (read(failure[0], &cause, sizeof cause) < 0)
            cause = errno;
        close(failure[0]);
    } else {
        cause = errno;
    }
    close(channel[1]);
    if (cause)
        mi_end(mi);
    errno = cause;
    return !cause;
}

json_t *mi_read(struct mi *mi)
{
    OWNED_TEXT line = NULL;
    size_t capacity = 0;
    if (mi->ended || getline(&line, &capacity, mi->from) < 0) {
        mi->ended = true;
        return NULL;
    }
    line[strcspn(line, "\r\n")] = '\0';
    if (equals(line, "(gdb) ") || !*line)
        return NULL;
    /* A command such as `python` waits for more lines, which nobody can send. */
    if (strncmp(line, "~\"", 2) == 0 && equals(line + 2 + strspn(line + 2, " "), ">\"")) {
        mi->ended = dprintf(fileno(mi->from), "end\n") < 0;
        json_array_append_new(mi->notices, parse_record("A command must fit on one line here."));
        return NULL;
    }
    /* Only answers with our token count: a hook's own commands may be answered too. */
    if (strncmp(line, "1^", 2) == 0)
        return parse_record(line + 1);
    json_array_append_new(mi->notices, parse_record(line));
    return NULL;
}

void mi_send(struct mi *mi, const char *command)
{
    if (dprintf(fileno(mi->from), "1%s\n", command) < 0)
        mi->ended = true;
}

json_t *mi_ask(struct mi *mi, char **problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *command;
    int length = vasprintf(&command, format, arguments);
    va_end(arguments);
    mi_send(mi, checked(length < 0 ? NULL : command));
    free(command);
    json_t *answer = NULL;
    while (!answer && !mi->ended)
        answer = mi_read(mi);
    if (answer && !equals(mi_text(answer, "kind"), "^error"))
        return answer;
    if (problem && !*problem)
        *problem = formatted("%s", answer ? mi_text(answer, "msg") : "gdb has ended");
    json_decref(answer);
    return NULL;
}

void mi_end(struct mi *mi)
{
    struct pollfd channel = {.fd = fileno(mi->from), .events = POLLIN};
    shutdown(channel.fd, SHUT_WR);
    char ignored[BUFSIZ];
    while (poll(&channel, 1, EXIT_PATIENCE_MS) > 0 && read(channel.fd, ignored, sizeof ignored) > 0)
        continue;
    if (mi->pid > 0) {
        kill(mi->pid, SIGKILL);
        waitpid(mi->pid, NULL, 0);
    }
    fclose(mi->from);
    json_decref(mi->notices);
    *mi = (struct mi){.ended = true};
}
