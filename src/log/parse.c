/*
 * A log is read line by line, since any part may be missing. A heading begins a list, which ends
 * with the first line that is no item of it.
 */
#include "base/limits.h"
#include "base/text.h"
#include "log/lines.h"

#include <ctype.h>
#include <signal.h>

struct parser;
/* False if the line is no item. */
typedef bool item_parser(struct parser *parser, const char *line);

struct parser {
    struct arena *arena;
    struct error_log *log;
    const char *previous;
    item_parser *list;
    logged_frame_list *frames;
    bool takes_message; /* the next line of the header is, or goes on with, the message */
    bool has_another;   /* a second log begins */
};

static const struct {
    const char *name;
    int number;
} signals[] = {{"SIGSEGV", SIGSEGV},
               {"SIGBUS", SIGBUS},
               {"SIGILL", SIGILL},
               {"SIGFPE", SIGFPE},
               {"SIGTRAP", SIGTRAP},
               {"SIGABRT", SIGABRT},
               {"EXCEPTION_ACCESS_VIOLATION", SIGSEGV},
               {"EXCEPTION_STACK_OVERFLOW", SIGSEGV},
               {"EXCEPTION_IN_PAGE_ERROR", SIGBUS},
               {"EXCEPTION_ILLEGAL_INSTRUCTION", SIGILL},
               {"EXCEPTION_PRIV_INSTRUCTION", SIGILL},
               {"EXCEPTION_INT_DIVIDE_BY_ZERO", SIGFPE}},
  codes[] = {{"SEGV_MAPERR", SEGV_MAPERR}, {"SEGV_ACCERR", SEGV_ACCERR}, {"SI_KERNEL", SI_KERNEL},
             {"BUS_ADRERR", BUS_ADRERR},   {"BUS_ADRALN", BUS_ADRALN},   {"FPE_INTDIV", FPE_INTDIV},
             {"SI_USER", SI_USER},         {"SI_TKILL", SI_TKILL},       {"SI_QUEUE", SI_QUEUE}};

enum { SOME_FAULT = 0x7f }; /* an si_code that says no more than that the CPU raised it */

/* A JVM that is restarted in a container has the same pid again, but may fail in another place. */
static bool take_pid(struct parser *parser, const char *line, bool is_elsewhere)
{
    int pid = (int)min_u64(decimal(beyond(line, "pid=")), INT32_MAX);
    parser->has_another = pid && parser->log->pid && (pid != parser->log->pid || is_elsewhere);
    parser->log->pid = parser->log->pid ?: pid;
    return !parser->has_another;
}

static void take_signal(struct parser *parser, const char *text)
{
    struct error_log *log = parser->log;
    addr_t pc = beyond(text, ", ") ? hexadecimal(beyond(text, "pc=")) : 0;
    if (!take_pid(parser, text, log->source || (log->pc && pc && pc != log->pc)))
        return;
    log->failure = LOGGED_SIGNAL;
    log->signal_name = up_to(parser->arena, text, " ");
    log->signal.code = log->signal.code ?: SOME_FAULT;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (after(text, signals[i].name))
            log->signal.number = signals[i].number;
    log->pc = log->pc ?: pc;
}

static void take_error(struct parser *parser, const char *text, const char *place)
{
    struct error_log *log = parser->log;
    const char *source = strchr(place, ')') ? up_to(parser->arena, place, ")") : NULL;
    if (!take_pid(parser, text,
                  log->signal_name || (log->source && source && !equals(source, log->source))))
        return;
    parser->takes_message = *text == 'I';
    log->failure = parser->takes_message ? LOGGED_ERROR : LOGGED_NO_MEMORY;
    log->source = log->source ?: source;
}

/* A line that was cut may end in half of a word. */
static bool is_whole_word(const struct error_log *log, const char *digits)
{
    enum { HALF = 8 };
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    bool may_be_half = count == HALF && !digits[count] && log->platform && !log->is_32_bit;
    return count && count % HALF == 0 && !may_be_half;
}

/* "siginfo: si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x…", or as on Windows. */
static void take_signal_details(struct error_log *log, const char *line)
{
    struct os_signal *signal = &log->signal;
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (strstr(line, codes[i].name))
            signal->code = codes[i].number;
    const char *address = beyond(line, "si_addr") ?: beyond(line, " address");
    address = address ? strstr(address, "0x") : NULL;
    /* Windows gives all ones for an address that is not recorded. */
    signal->has_address = signal->code > 0 && signal->code != SI_KERNEL && address &&
                          is_whole_word(log, address + strlen("0x")) &&
                          hexadecimal(address) != UINT64_MAX;
    signal->address = signal->has_address ? hexadecimal(address) : 0;
    signal->sender =
        (int)min_u64(decimal(beyond(line, "si_pid: ") ?: beyond(line, "from pid: ")), INT32_MAX);
}

static void add_message(struct parser *parser, const char *text)
{
    const char *earlier = parser->log->message;
    if (!earlier)
        parser->log->message = arena_string(parser->arena, text);
    else if (!strstr(earlier, text) && strlen(earlier) < MAX_LOGGED_MESSAGE)
        parser->log->message = arena_format(parser->arena, "%s; %s", earlier, text);
}

static void take_version(struct parser *parser, const char *line)
{
    struct error_log *log = parser->log;
    const char *full = beyond(line, "(build ") ?: beyond(line, " JRE (");
    const char *version = beyond(full, ")") ? up_to(parser->arena, full, ")") : NULL;
    /* Early in start-up it has no build: "JRE version:  (8.0_131-b12) (build )". */
    const char *brief = past_blanks(beyond(line, "JRE version:"));
    if (!version && !log->version && brief && (isdigit((uint8_t)*brief) || *brief == '('))
        version = up_to(parser->arena, brief + (*brief == '('), ") ");
    log->version = version ?: log->version;
}

static void take_collector(struct error_log *log, const char *line)
{
    static const char *const names[][2] = {
        {"g1 gc", "G1"},
        {"garbage-first heap", "G1"},
        {"parallel gc", "Parallel"},
        {"PSYoungGen", "Parallel"},
        {"concurrent mark", "CMS"},
        {"serial gc", "Serial"},
        {"tenured generation", "Serial"},
        {"z gc", "ZGC"},
        {"ZHeap", "ZGC"},
        {"shenandoah gc", "Shenandoah"},
        {"Shenandoah Heap", "Shenandoah"},
        {"epsilon gc", "Epsilon"},
    };
    for (size_t i = 0; !log->collector && i < COUNT_OF(names); i++)
        if (strstr(line, names[i][0]))
            log->collector = names[i][1];
}

static void take_platform(struct parser *parser, const char *line)
{
    static const char *const systems[] = {" linux-", " windows-", " bsd-", " solaris-", " aix-"};
    struct error_log *log = parser->log;
    for (size_t i = 0; !log->platform && i < COUNT_OF(systems); i++) {
        const char *found = strstr(line, systems[i]);
        if (found && strpbrk(found + 1, " ,)")) {
            log->platform = up_to(parser->arena, found + 1, " ,)");
            log->is_32_bit = !strstr(line, "64-Bit");
        }
    }
}

static void parse_header(struct parser *parser, const char *text)
{
    struct error_log *log = parser->log;
    const char *source = after(text, "Internal Error (") ?: after(text, "Out of Memory Error (");
    bool took_message = parser->takes_message;
    parser->takes_message = false;
    if (source) {
        take_error(parser, text, source);
    } else if ((after(text, "SIG") || after(text, "EXCEPTION_")) && strstr(text, " (0x")) {
        take_signal(parser, text);
    } else if (after(text, "INVALID (0xe") && take_pid(parser, text, false)) {
        /* JDK 8 has this in the place of either kind of error. */
        parser->takes_message = !log->failure;
        log->failure = log->failure ?: LOGGED_ERROR;
    } else if (after(text, "There is insufficient memory")) {
        parser->has_another = log->failure && (log->failure != LOGGED_NO_MEMORY || log->has_end);
        log->failure = parser->has_another ? log->failure : LOGGED_NO_MEMORY;
        parser->takes_message = true;
    } else if (after(text, "JRE version:")) {
        take_version(parser, text);
    } else if (after(text, "Java VM:")) {
        take_platform(parser, text);
        take_collector(log, text);
    } else if (after(past_blanks(after(parser->previous, "#")), "Problematic frame")) {
        struct logged_frame frame;
        if (!log->problematic.count && parse_frame(parser->arena, text, &frame))
            LIST_ADD(parser->arena, &log->problematic, frame);
    } else if (took_message && *text && !after(text, "Possible") && !after(text, "An error")) {
        add_message(parser, text);
        parser->takes_message = true;
    }
}

/* `JavaThread "main" daemon [_thread_in_vm, id=7, stack(0x…,0x…)]`, or `VMThread [stack: …`. */
static void take_thread(struct parser *parser, const char *line)
{
    struct error_log *log = parser->log;
    const char *text = past_blanks(beyond(line, "):"));
    if (!text || log->thread_kind)
        return;
    const char *open = strchr(text, '"'), *close = strrchr(text, '"');
    log->thread_kind = up_to(parser->arena, text, " ");
    if (open != close)
        log->thread_name = arena_substring(parser->arena, open + 1, (size_t)(close - open - 1));
    const char *rest = close ?: text, *id = beyond(rest, "id=");
    log->daemon = strstr(rest, " daemon");
    log->in_native = strstr(rest, "_thread_in_native");
    log->tid = id && strpbrk(id, ",]") ? (int)min_u64(decimal(id), INT32_MAX) : 0;
}

static void take_stack_bounds(struct error_log *log, const char *text)
{
    if (!strchr(text, ']'))
        return;
    log->stack = (struct range){hexadecimal(text), hexadecimal(beyond(text, ","))};
    log->sp = beyond(beyond(text, "sp="), ",") ? hexadecimal(beyond(text, "sp=")) : 0;
}

static bool take_frame(struct parser *parser, const char *line)
{
    struct logged_frame frame;
    if (parser->frames->count < MAX_LOGGED_FRAMES && parse_frame(parser->arena, line, &frame)) {
        LIST_ADD(parser->arena, parser->frames, frame);
        return true;
    }
    parser->log->frames_cut |= *line && !after(line, "Java frames") && !after(line, "siginfo") &&
                               !after(line, "Lock stack");
    return false;
}

/* "C2:  48893 2772 %  4  pkg.Class::name @ 12 (32 bytes)" */
static bool take_compilation(struct parser *parser, const char *line)
{
    const char *colons = strstr(line, "::"), *start = colons;
    while (start && start > line && start[-1] != ' ')
        start--;
    if (start && strchr(start, ' '))
        parser->log->compiled = up_to(parser->arena, start, " ");
    return false;
}

/* "NAME=0x…, NAME =0x…" */
static bool take_registers(struct parser *parser, const char *line)
{
    const char *at = line;
    for (const char *equals; (equals = strstr(at, "=0x"));) {
        char *name = (char *)up_to(parser->arena, at + strspn(at, " ,"), " ="), *end;
        uint64_t value = strtoull(equals + 1, &end, 16);
        for (char *letter = name; name && *letter; letter++)
            *letter = (char)tolower((uint8_t)*letter);
        if (name && !strchr(name, '[') && is_whole_word(parser->log, equals + strlen("=0x")) &&
            parser->log->registers.count < MAX_LOGGED_REGISTERS)
            LIST_ADD(parser->arena, &parser->log->registers, (struct logged_register){name, value});
        at = end;
    }
    return at != line;
}

/* "0x…:   48 8b 3b", or with words in the place of bytes. Only little-endian ones are decoded. */
static bool take_code(struct parser *parser, const char *line)
{
    enum { LONGEST_LINE = 16 };
    struct error_log *log = parser->log;
    line = past_blanks(after(line, "=>") ?: line);
    const char *at = past_blanks(after(line, "0x") ? beyond(line, ":") : NULL);
    if (!at || !log->pc)
        return false;
    addr_t start = hexadecimal(line), address = start;
    size_t digits = strcspn(at, " ");
    while (address - start < LONGEST_LINE && digits && digits % 2 == 0 && digits <= 2 * WORD_SIZE &&
           strspn(at, "0123456789abcdef") == digits) {
        uint64_t word = hexadecimal(at), index = address - (log->pc - LOGGED_CODE_REACH);
        bool follows = log->code_range.end == address || !log->code_range.end;
        if (!follows || index > sizeof log->code - digits / 2)
            break;
        memcpy(log->code + index, &word, digits / 2);
        log->code_range.start = log->code_range.end ? log->code_range.start : address;
        log->code_range.end = address += digits / 2;
        at = past_blanks(at + digits);
    }
    return true;
}

/* As in /proc/PID/maps, or "0x… - 0x…  PATH" on Windows, or "0x…  PATH" elsewhere. */
static bool take_mapping(struct parser *parser, const char *line)
{
    char *rest;
    struct logged_mapping mapping = {.range.start = strtoull(line, &rest, 16)};
    if (rest == line || !*rest || !strchr("- \t", *rest))
        return false;
    const char *end = after(past_blanks(rest), "-");
    mapping.range.end = end ? strtoull(end, &rest, 16) : mapping.range.start;
    const char *path = after(line, "0x") ? past_blanks(rest) : strchr(rest, '/');
    if (!after(line, "0x"))
        mapping.file_offset = hexadecimal(beyond(past_blanks(rest), " "));
    parser->log->resources.mappings++;
    if (path && *path) {
        mapping.path = path;
        LIST_ADD(parser->arena, &parser->log->mappings, mapping);
    }
    return true;
}

/* "   intx Name   = 4    {product} {ergonomic}" */
static bool take_flag(struct parser *parser, const char *line)
{
    const char *value = beyond(line, " = "), *kind = beyond(value, "{"),
               *origin = beyond(kind, "{");
    if (!origin)
        return false;
    size_t length = (size_t)(kind - 1 - value);
    while (length && value[length - 1] == ' ')
        length--;
    struct vm_flag flag = {up_to(parser->arena, past_blanks(beyond(past_blanks(line), " ")), " "),
                           arena_substring(parser->arena, value, length),
                           up_to(parser->arena, origin, "}")};
    if (flag.name)
        LIST_ADD(parser->arena, &parser->log->flags, flag);
    return true;
}

static bool count_thread(struct parser *parser, const char *line)
{
    bool is_thread = after(past_blanks(after(line, "=>") ?: line), "0x");
    parser->log->thread_count += is_thread;
    return is_thread;
}

static bool take_heap_line(struct parser *parser, const char *line)
{
    take_collector(parser->log, line);
    return *line;
}

static void begin_list(struct parser *parser, const char *line)
{
    static const struct {
        const char *heading;
        item_parser *item;
    } lists[] = {{"Current CompileTask:", take_compilation},
                 {"Registers:", take_registers},
                 {"Instructions:", take_code},
                 {"Dynamic libraries:", take_mapping},
                 {"[Global flags]", take_flag},
                 {"Java Threads:", count_thread},
                 {"Other Threads:", count_thread},
                 {"Heap:", take_heap_line}};
    struct error_log *log = parser->log;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (after(line, lists[i].heading))
            parser->list = lists[i].item;
    logged_frame_list *frames = after(line, "Native frames:") ? &log->native_frames
                                : after(line, "Java frames:") ? &log->java_frames
                                                              : NULL;
    /* Later stacks are those of other threads, such as the one that asked for a VM operation. */
    if (frames && !frames->count && !after(parser->previous, "JavaThread 0x")) {
        parser->frames = frames;
        parser->list = take_frame;
    }
}

/* "VM_Operation (0x…): G1CollectForAllocation, mode: safepoint, …" */
static bool is_collection(const char *line)
{
    static const char *const words[] = {"Collect", "GC", "G1", "CMS_", "Shenandoah"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(line, words[i]))
            return true;
    return false;
}

static void parse_line(struct parser *parser, const char *line)
{
    struct error_log *log = parser->log;
    const char *text;
    if (parser->list && parser->list(parser, line))
        return;
    parser->list = NULL;
    if (*line == '#') {
        parse_header(parser, past_blanks(line + 1));
    } else if (after(line, "Current thread (")) {
        take_thread(parser, line);
    } else if ((text = after(line, "Stack: [")) && !log->stack.end) {
        take_stack_bounds(log, text);
    } else if (after(line, "siginfo:")) {
        take_signal_details(log, line);
    } else if (after(line, "VM_Operation (")) {
        log->collecting = is_collection(line);
    } else if (after(line, "vm_info:")) {
        take_version(parser, line);
        take_platform(parser, line);
        log->has_end = true;
    } else if ((text = after(line, "jvm_args:"))) {
        log->arguments = past_blanks(text);
    } else if ((text = after(line, "java_command:") ?: after(line, "Command Line:"))) {
        log->command = past_blanks(text);
    } else if (after(line, "Time: ") || after(line, "elapsed time:")) {
        text = beyond(line, "elapsed time:");
        log->uptime = beyond(text, " seconds") ? (double)decimal(text) : log->uptime;
    } else if ((text = after(line, "OutOfMemoryError "))) {
        log->java_memory_errors = text;
    } else {
        begin_list(parser, line);
        parse_resources(&log->resources, line, parser->previous);
    }
}

struct error_log *parse_error_log(struct arena *arena, const uint8_t *bytes, size_t size,
                                  struct warnings *warnings)
{
    line_pointer_list lines = clean_lines(arena, bytes, size);
    if (!lines.count)
        return NULL;
    struct parser parser = {
        .arena = arena, .log = ARENA_NEW(arena, struct error_log), .previous = ""};
    for (size_t i = 0; i < lines.count && !parser.has_another; i++) {
        parse_line(&parser, lines.items[i]);
        parser.previous = lines.items[i];
    }
    /* On Windows, JDK 8 calls the paging file's commit limit swap. */
    struct logged_resources *has = &parser.log->resources;
    if (after(parser.log->platform, "windows-") && !has->commit_limit) {
        has->commit_limit = has->swap;
        has->committed = has->swap - min_u64(has->swap, has->swap_free);
    }
    parser.log->frames_cut |= parser.list == take_frame;
    if (parser.has_another)
        warn(warnings, "the file has more than one error log, and only the first was read");
    if (!parser.log->has_end)
        warn(warnings, "the error log is cut short, or is an excerpt; get the whole hs_err file");
    return parser.log;
}
