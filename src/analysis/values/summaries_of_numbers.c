/* Big numbers, dates and times, as their toString() has them. */
#include "analysis/values/summaries.h"
#include "base/text.h"
#include "vm/objects.h"

#include <time.h>

enum {
    MAX_WORDS = 128,
    BILLION = 1000000000,
    SMALLEST_PLAIN_EXPONENT = -6,
    LAST_PLAIN_YEAR = 9999
};

const char *summarize_big_integer(struct summarizing *in, addr_t object)
{
    struct vm *vm = in->vm;
    uint32_t words[MAX_WORDS], count = 0; /* the highest first */
    addr_t magnitude = reference_in(in, object, "mag");
    const struct java_class *class = object_class(vm, magnitude);
    if (!class || class->element_type != JAVA_INT ||
        !vm->ops->objects.array_length(vm, magnitude, &count) || count > MAX_WORDS ||
        (count && !vm->ops->objects.array_bytes(vm, magnitude, 0, words, count * sizeof *words)))
        return NULL;
    const char *digits = "";
    for (bool more = true; more;) {
        uint64_t rest = 0;
        more = false;
        for (uint32_t i = 0; i < count; i++) {
            rest = rest << 32 | words[i];
            words[i] = (uint32_t)(rest / BILLION);
            rest %= BILLION;
            more |= words[i] != 0;
        }
        digits = arena_format(&vm->arena, "%0*" PRIu64 "%s", more ? 9 : 1, rest, digits);
    }
    return arena_format(&vm->arena, "%s%s", number_in(in, object, "signum") < 0 ? "-" : "", digits);
}

const char *summarize_big_decimal(struct summarizing *in, addr_t object)
{
    struct arena *arena = &in->vm->arena;
    int64_t compact = number_in(in, object, "intCompact"), scale = number_in(in, object, "scale");
    const char *digits = compact == INT64_MIN
                             ? summarize_big_integer(in, reference_in(in, object, "intVal"))
                             : arena_format(arena, "%" PRId64, compact);
    if (!digits || !scale || scale != (int32_t)scale)
        return digits;
    const char *sign = *digits == '-' ? "-" : "";
    digits += strlen(sign);
    int64_t whole = (int64_t)strlen(digits) - scale;
    if (scale < 0 || whole - 1 < SMALLEST_PLAIN_EXPONENT)
        return arena_format(arena, "%s%c%s%sE%+" PRId64, sign, *digits, digits[1] ? "." : "",
                            digits + 1, whole - 1);
    return whole > 0 ? arena_format(arena, "%s%.*s.%s", sign, (int)whole, digits, digits + whole)
                     : arena_format(arena, "%s0.%.*s%s", sign, (int)-whole, "000000", digits);
}

/* In groups of three digits. */
static const char *fraction(struct summarizing *in, int64_t nanoseconds)
{
    int digits = nanoseconds % 1000000 == 0 ? 3 : nanoseconds % 1000 == 0 ? 6 : 9;
    in->failed |= nanoseconds < 0 || nanoseconds >= BILLION;
    const char *all = arena_format(&in->vm->arena, "%09" PRId64, nanoseconds);
    return nanoseconds ? arena_format(&in->vm->arena, ".%.*s", digits, all) : "";
}

static const char *date_text(struct summarizing *in, int64_t year, int64_t month, int64_t day)
{
    const char *sign = year < 0 ? "-" : year > LAST_PLAIN_YEAR ? "+" : "";
    return arena_format(&in->vm->arena, "%s%04" PRIu64 "-%02" PRId64 "-%02" PRId64, sign,
                        year < 0 ? 0 - (uint64_t)year : (uint64_t)year, month, day);
}

static const char *instant_text(struct summarizing *in, time_t seconds, int64_t nanoseconds)
{
    struct tm time;
    return gmtime_r(&seconds, &time)
               ? arena_format(
                     &in->vm->arena, "%sT%02d:%02d:%02d%sZ",
                     date_text(in, time.tm_year + INT64_C(1900), time.tm_mon + 1, time.tm_mday),
                     time.tm_hour, time.tm_min, time.tm_sec, fraction(in, nanoseconds))
               : NULL;
}

const char *summarize_instant(struct summarizing *in, addr_t object)
{
    return instant_text(in, number_in(in, object, "seconds"), number_in(in, object, "nanos"));
}

/* As an Instant. A subclass, or a calendar that has been set since, may know better. */
const char *summarize_date(struct summarizing *in, addr_t object)
{
    addr_t calendar = reference_in(in, object, "cdate");
    if (!equals(object_class(in->vm, object)->name, "java.util.Date") ||
        (calendar && !number_in(in, calendar, "normalized")))
        return NULL;
    int64_t time = number_in(in, object, "fastTime"), rest = (time % 1000 + 1000) % 1000;
    return instant_text(in, time / 1000 - (time % 1000 < 0), rest * 1000000);
}

const char *summarize_duration(struct summarizing *in, addr_t object)
{
    int64_t seconds = number_in(in, object, "seconds"),
            nanoseconds = number_in(in, object, "nanos");
    bool is_negative = seconds < 0, borrows = is_negative && nanoseconds > 0;
    return arena_format(&in->vm->arena, "%s%" PRIu64 "%s s", is_negative ? "-" : "",
                        is_negative ? 0 - (uint64_t)seconds - borrows : (uint64_t)seconds,
                        fraction(in, borrows ? BILLION - nanoseconds : nanoseconds));
}

const char *summarize_local_date(struct summarizing *in, addr_t object)
{
    return date_text(in, number_in(in, object, "year"), number_in(in, object, "month"),
                     number_in(in, object, "day"));
}

const char *summarize_local_time(struct summarizing *in, addr_t object)
{
    struct text text = {.arena = &in->vm->arena};
    int64_t second = number_in(in, object, "second"), nanoseconds = number_in(in, object, "nano");
    text_format(&text, "%02" PRId64 ":%02" PRId64, number_in(in, object, "hour"),
                number_in(in, object, "minute"));
    if (second || nanoseconds)
        text_format(&text, ":%02" PRId64 "%s", second, fraction(in, nanoseconds));
    return text_string(&text);
}

const char *summarize_date_time(struct summarizing *in, addr_t object)
{
    return arena_format(&in->vm->arena, "%sT%s",
                        summarize_local_date(in, reference_in(in, object, "date")),
                        summarize_local_time(in, reference_in(in, object, "time")));
}

const char *summarize_offset_time(struct summarizing *in, addr_t object)
{
    return arena_format(&in->vm->arena, "%s%s",
                        summarize_date_time(in, reference_in(in, object, "dateTime")),
                        string_in(in, reference_in(in, object, "offset"), "id"));
}

const char *summarize_zoned_time(struct summarizing *in, addr_t object)
{
    addr_t zone = reference_in(in, object, "zone");
    const char *text = summarize_offset_time(in, object);
    return zone == reference_in(in, object, "offset")
               ? text
               : arena_format(&in->vm->arena, "%s[%s]", text, string_in(in, zone, "id"));
}
