#include "analysis/values/summaries.h"

#include "analysis/stack/threads.h"
#include "analysis/values/collections.h"
#include "analysis/values/values.h"
#include "base/limits.h"
#include "base/text.h"
#include "vm/objects.h"

#include <arpa/inet.h>
#include <limits.h>

enum { SUMMARY_CHARACTERS = 200, SUMMARY_BYTES = 32, MAX_NESTING = 4 };
enum { LONGEST_CHARACTER = 4, FIRST_LEADING_BYTE = 0xc2 }; /* of UTF-8 */

static const struct cache_key known_summarizers;

static const char *summarize(struct summarizing *in, addr_t object);

/* A subclass of the program's may have a field of the same name. */
static struct java_value field_in(struct summarizing *in, addr_t object, const char *name)
{
    const struct java_class *class = object_class(in->vm, object);
    for (int depth = 0; class && depth < MAX_CLASS_DEPTH && !is_jdk_class(class->name); depth++)
        class = class->super;
    struct java_value value = inherited_field(in->vm, object, class ? class->name : "", name);
    in->failed |= !value_is_known(&value);
    return value;
}

int64_t number_in(struct summarizing *in, addr_t object, const char *field)
{
    struct java_value value = field_in(in, object, field);
    unsigned size = java_primitive_size(value.type),
             spare = CHAR_BIT * (unsigned)(sizeof(int64_t) - size);
    in->failed |= !size;
    return size ? (int64_t)(value.bits << spare) >> spare : 0;
}

addr_t reference_in(struct summarizing *in, addr_t object, const char *field)
{
    return value_reference(field_in(in, object, field));
}

const char *string_in(struct summarizing *in, addr_t object, const char *field)
{
    const char *text = object_text(in->vm, reference_in(in, object, field), SUMMARY_CHARACTERS);
    in->failed |= !text;
    return text ?: "";
}

static bool has_field(struct summarizing *in, addr_t object, const char *name)
{
    return class_field(in->vm, object_class(in->vm, object), name);
}

static const char *held_text(struct summarizing *in, struct java_value value)
{
    addr_t object = value_reference(value);
    const char *summary = object ? summarize(in, object) : NULL;
    struct show_limits limits = {.characters = SUMMARY_CHARACTERS, .without_summary = true};
    const char *text = show_value_within(in->vm, NULL, value, limits).text;
    in->failed |= !text;
    return summary && text ? arena_format(&in->vm->arena, "%s %s", text, summary) : text;
}

static const char *summarize_holder(struct summarizing *in, addr_t object)
{
    return held_text(in, field_in(in, object, "value"));
}

static const char *summarize_flag(struct summarizing *in, addr_t object)
{
    return number_in(in, object, "value") ? "true" : "false";
}

static const char *summarize_optional(struct summarizing *in, addr_t object)
{
    bool is_present = has_field(in, object, "isPresent") ? number_in(in, object, "isPresent") != 0
                                                         : reference_in(in, object, "value") != 0;
    return is_present ? summarize_holder(in, object) : "empty";
}

/* Gives how many it has read, from the array's start. */
static size_t read_start(struct summarizing *in, addr_t array, void *buffer, size_t size,
                         uint64_t *whole)
{
    const struct java_class *class = object_class(in->vm, array);
    uint32_t length = 0;
    in->failed |= !class || !class->element_type ||
                  !in->vm->ops->objects.array_length(in->vm, array, &length);
    *whole = in->failed || !class ? 0 : (uint64_t)length * java_primitive_size(class->element_type);
    size = min_u64(size, *whole);
    in->failed |= size && !in->vm->ops->objects.array_bytes(in->vm, array, 0, buffer, size);
    return in->failed ? 0 : size;
}

static const char *quote_characters(struct summarizing *in, addr_t array, bool is_latin1,
                                    uint64_t count)
{
    uint16_t units[SUMMARY_CHARACTERS];
    uint64_t whole, width = is_latin1 ? 1 : sizeof *units;
    size_t read =
        read_start(in, array, units, min_u64(count, COUNT_OF(units)) * width, &whole) / width;
    for (size_t i = read; is_latin1 && i-- > 0;)
        units[i] = ((const uint8_t *)units)[i];
    const char *text =
        java_string_quote(&in->vm->arena, (struct java_string){units, read, read}, '"');
    return read < min_u64(count, whole / width) ? arena_format(&in->vm->arena, "%s...", text)
                                                : text;
}

static const char *summarize_builder(struct summarizing *in, addr_t object)
{
    bool is_latin1 = has_field(in, object, "coder") && !number_in(in, object, "coder");
    int64_t count = number_in(in, object, "count");
    in->failed |= count < 0;
    return quote_characters(in, reference_in(in, object, "value"), is_latin1, (uint64_t)count);
}

static const char *summarize_characters(struct summarizing *in, addr_t array)
{
    return quote_characters(in, array, false, UINT64_MAX);
}

/* As text if that is what its start is in UTF-8, and otherwise in hexadecimal. */
static const char *summarize_bytes(struct summarizing *in, addr_t array)
{
    struct arena *arena = &in->vm->arena;
    uint8_t bytes[SUMMARY_CHARACTERS + 1] = {0};
    uint64_t whole;
    size_t count = read_start(in, array, bytes, SUMMARY_CHARACTERS, &whole), length = count;
    /* The last character may be cut in two. */
    for (size_t back = 1; count < whole && back <= min_u64(count, LONGEST_CHARACTER - 1); back++)
        if (length == count && bytes[count - back] >= FIRST_LEADING_BYTE)
            length = count - back;
    const char *raw = arena_substring(arena, (const char *)bytes, length);
    bool is_text = length && equals(escape_text(arena, raw, ESCAPE_INVALID), raw);
    for (size_t i = 0; i < length; i++)
        is_text &= bytes[i] >= ' ' || (bytes[i] && strchr("\t\n\r", bytes[i]));
    if (is_text)
        return arena_format(arena, "%s%s", quote_text(arena, raw, '"'),
                            length < whole ? "..." : "");
    struct text text = {.arena = arena};
    for (size_t i = 0; i < min_u64(count, SUMMARY_BYTES); i++)
        text_format(&text, "%s%02x", i ? " " : "hex ", bytes[i]);
    text_add(&text, whole > SUMMARY_BYTES ? " ..." : "");
    return count ? text_string(&text) : NULL;
}

static const char *summarize_file(struct summarizing *in, addr_t object)
{
    return string_in(in, object, "path");
}

static const char *summarize_path(struct summarizing *in, addr_t object)
{
    char path[SUMMARY_CHARACTERS + 1] = {0};
    uint64_t whole;
    size_t count =
        read_start(in, reference_in(in, object, "path"), path, SUMMARY_CHARACTERS, &whole);
    return arena_format(&in->vm->arena, "%s%s", path, count < whole ? "..." : "");
}

static const char *summarize_uri(struct summarizing *in, addr_t object)
{
    return string_in(in, object, "string");
}

static const char *summarize_pattern(struct summarizing *in, addr_t object)
{
    return string_in(in, object, "pattern");
}

static const char *summarize_uuid(struct summarizing *in, addr_t object)
{
    const char *digits = arena_format(&in->vm->arena, "%016" PRIx64 "%016" PRIx64,
                                      (uint64_t)number_in(in, object, "mostSigBits"),
                                      (uint64_t)number_in(in, object, "leastSigBits"));
    return arena_format(&in->vm->arena, "%.8s-%.4s-%.4s-%.4s-%s", digits, digits + 8, digits + 12,
                        digits + 16, digits + 20);
}

static const char *summarize_address(struct summarizing *in, addr_t object)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr bytes = {0};
    uint64_t whole;
    bool is_long = has_field(in, object, "holder6");
    uint32_t word =
        is_long ? 0 : htonl((uint32_t)number_in(in, reference_in(in, object, "holder"), "address"));
    if (is_long)
        read_start(in, reference_in(in, reference_in(in, object, "holder6"), "ipaddress"), &bytes,
                   sizeof bytes, &whole);
    inet_ntop(is_long ? AF_INET6 : AF_INET, is_long ? (void *)&bytes : &word, text, sizeof text);
    return arena_string(&in->vm->arena, text);
}

static const char *endpoint(struct summarizing *in, const char *host, int64_t port)
{
    return arena_format(&in->vm->arena, strchr(host, ':') ? "[%s]:%" PRId64 : "%s:%" PRId64, host,
                        port);
}

static const char *summarize_endpoint(struct summarizing *in, addr_t object)
{
    addr_t holder = reference_in(in, object, "holder"), address = reference_in(in, holder, "addr");
    return endpoint(in,
                    address ? summarize_address(in, address) : string_in(in, holder, "hostname"),
                    number_in(in, holder, "port"));
}

static const char *summarize_channel(struct summarizing *in, addr_t object)
{
    addr_t local = reference_in(in, object, "localAddress");
    addr_t remote =
        has_field(in, object, "remoteAddress") ? reference_in(in, object, "remoteAddress") : 0;
    const char *from = local ? summarize(in, local) : "not bound",
               *to = remote ? summarize(in, remote) : "";
    return from && to ? arena_format(&in->vm->arena, "%s%s%s", from, remote ? " to " : "", to)
                      : NULL;
}

static const char *summarize_socket(struct summarizing *in, addr_t object)
{
    /* A channel's socket, and TLS over another socket, leave their own `impl` unused. */
    static const struct {
        const char *class, *field;
    } fronts[] = {{"sun.nio.ch.SocketAdaptor", "sc"},
                  {"sun.nio.ch.ServerSocketAdaptor", "ssc"},
                  {"sun.security.ssl.BaseSSLSocketImpl", "self"}};
    const struct java_class *class = object_class(in->vm, object);
    for (size_t i = 0; i < COUNT_OF(fronts); i++) {
        addr_t behind = class_extends(class, fronts[i].class)
                            ? reference_in(in, object, fronts[i].field)
                            : object;
        if (behind != object)
            return summarize(in, behind);
    }
    addr_t inner = reference_in(in, object, "impl");
    for (int i = 0; i < MAX_NESTING && has_field(in, inner, "delegate"); i++)
        inner = reference_in(in, inner, "delegate");
    addr_t address = reference_in(in, inner, "address");
    int64_t port = number_in(in, inner, "port"), local = number_in(in, inner, "localport");
    if (!address) /* a library's subclass may be such a front too */
        return is_jdk_class(class->name) ? "not connected" : NULL;
    const char *host = summarize_address(in, address);
    return port ? arena_format(&in->vm->arena, "port %" PRId64 " to %s", local,
                               endpoint(in, host, port))
                : endpoint(in, host, local);
}

static const char *summarize_buffer(struct summarizing *in, addr_t object)
{
    return arena_format(&in->vm->arena,
                        "position %" PRId64 ", limit %" PRId64 ", capacity %" PRId64,
                        number_in(in, object, "position"), number_in(in, object, "limit"),
                        number_in(in, object, "capacity"));
}

static const char *summarize_throwable(struct summarizing *in, addr_t object)
{
    struct java_value message =
        inherited_field(in->vm, object, "java.lang.Throwable", "detailMessage");
    return value_reference(message) ? held_text(in, message) : NULL;
}

static const char *summarize_collection(struct summarizing *in, addr_t object)
{
    int64_t size = collection_size(in->vm, object);
    return size < 0 ? NULL : arena_format(&in->vm->arena, "size %" PRId64, size);
}

static const struct summary_form {
    const char *class;
    summarizer *summarize;
} forms[] = {
    {"[B", summarize_bytes},
    {"[C", summarize_characters},
    {"java.io.File", summarize_file},
    {"java.lang.AbstractStringBuilder", summarize_builder},
    {"java.lang.Throwable", summarize_throwable},
    {"java.math.BigDecimal", summarize_big_decimal},
    {"java.math.BigInteger", summarize_big_integer},
    {"java.net.InetAddress", summarize_address},
    {"java.net.InetSocketAddress", summarize_endpoint},
    {"java.net.ServerSocket", summarize_socket},
    {"java.net.Socket", summarize_socket},
    {"java.net.URI", summarize_uri},
    {"java.nio.Buffer", summarize_buffer},
    {"java.time.Duration", summarize_duration},
    {"java.time.Instant", summarize_instant},
    {"java.time.LocalDate", summarize_local_date},
    {"java.time.LocalDateTime", summarize_date_time},
    {"java.time.LocalTime", summarize_local_time},
    {"java.time.OffsetDateTime", summarize_offset_time},
    {"java.time.ZonedDateTime", summarize_zoned_time},
    {"java.util.Date", summarize_date},
    {"java.util.Optional", summarize_optional},
    {"java.util.OptionalDouble", summarize_optional},
    {"java.util.OptionalInt", summarize_optional},
    {"java.util.OptionalLong", summarize_optional},
    {"java.util.UUID", summarize_uuid},
    {"java.util.concurrent.atomic.AtomicBoolean", summarize_flag},
    {"java.util.concurrent.atomic.AtomicInteger", summarize_holder},
    {"java.util.concurrent.atomic.AtomicLong", summarize_holder},
    {"java.util.concurrent.atomic.AtomicReference", summarize_holder},
    {"java.util.regex.Pattern", summarize_pattern},
    {"sun.nio.ch.ServerSocketChannelImpl", summarize_channel},
    {"sun.nio.ch.SocketChannelImpl", summarize_channel},
    {"sun.nio.fs.UnixPath", summarize_path},
};

static const struct summary_form *find_form(struct vm *vm, const struct java_class *class)
{
    static const struct summary_form none, collection = {"", summarize_collection};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (class_extends(class, forms[i].class))
            return &forms[i];
    return collection_kind(vm, class) ? &collection : &none;
}

static const char *summarize(struct summarizing *in, addr_t object)
{
    struct vm *vm = in->vm;
    const struct java_class *class = object_class(vm, object);
    if (!class || in->depth == MAX_NESTING)
        return NULL;
    const struct summary_form *form = map_get(vm_cache(vm, &known_summarizers), class->address);
    if (!form) {
        form = find_form(vm, class);
        map_put(&vm->arena, vm_cache(vm, &known_summarizers), class->address, form);
    }
    struct summarizing inner = {vm, in->depth + 1, false};
    const char *text = form->summarize ? form->summarize(&inner, object) : NULL;
    return inner.failed ? NULL : text;
}

const char *object_summary(struct vm *vm, addr_t object)
{
    return summarize(&(struct summarizing){.vm = vm}, object);
}
