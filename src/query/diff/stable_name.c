#include "query/diff/stable_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define UNNAMED_MARK "+0x"
/* Several counters of one name are the digits of a number in this base. */
#define COUNTER_BASE 4096

/* Where `lead` has enough digits after it, both give way to `rest`. */
static const struct {
    const char *lead;
    const char *digits;
    size_t least;
    const char *rest;
} passing_parts[] = {
    {"/0x", HEX_DIGITS, 8, ""},
    {".0x", HEX_DIGITS, 8, ""},
    {"+0x", HEX_DIGITS, 12, ""}, /* longer than any offset in a file */
    {" at 0x", HEX_DIGITS, 1, ""},
    {"::h", HEX_DIGITS, 16, ""},
    {".llvm.", DIGITS, 1, ""},
    {"$$Lambda$", DIGITS, 1, "$$Lambda"},
    {"$Proxy", DIGITS, 1, "$Proxy"},
    {"/proc/", DIGITS, 1, "/proc/PID"},
    {"perf-", DIGITS, 1, "perf-PID"},
    {"jit-", DIGITS, 1, "jit-PID"},
    {"jitted-", DIGITS "-", 1, "jitted-PID"},
};

static const char *const tier_prefixes[] = {"JS:", "LazyCompile:", "Function:"};
static const char *const tier_suffixes[] = {"_[j]", "_[i]", "_[0]", "_[1]"};

static const char *const counter_leads[] = {"$",      "#",       "$lambda-", ".constprop.",
                                            ".isra.", ".part.",  ".cold.",   ".lto_priv.",
                                            "$eval",  "_closure"};

static const char *skip_tier_prefix(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(tier_prefixes); i++) {
        const char *rest = text_after(text, tier_prefixes[i]);
        if (rest && *rest != ':')
            return rest + strspn(rest, "*~^+'");
    }
    return text;
}

static bool buffer_ends_with(struct buffer *text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text->size >= length && strcmp(buffer_text(text) + text->size - length, suffix) == 0;
}

/* Returns where the text goes on. */
static const char *copy_part(const char *text, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(passing_parts); i++) {
        const char *lead = passing_parts[i].lead;
        const char *digits = *text == *lead ? text_after(text, lead) : NULL;
        size_t count = digits ? strspn(digits, passing_parts[i].digits) : 0;
        if (digits && count >= passing_parts[i].least) {
            buffer_add_text(out, passing_parts[i].rest);
            return digits + count;
        }
    }
    if (*text == '/' && isdigit((unsigned char)text[1]) && buffer_ends_with(out, "$$Lambda"))
        return text + 1 + strspn(text + 1, DIGITS);
    buffer_add_byte(out, *text);
    return text + 1;
}

char *stable_text(const char *text)
{
    CLEANUP(buffer_free) struct buffer out = {0};
    for (text = skip_tier_prefix(text); *text;)
        text = copy_part(text, &out);
    for (size_t i = 0; i < COUNT_OF(tier_suffixes); i++) {
        if (buffer_ends_with(&out, tier_suffixes[i]))
            out.size -= strlen(tier_suffixes[i]);
    }
    return text_copy(buffer_text(&out));
}

/* F# names a closure or an inner function after its module and its line: `Shop.total@13-1`. */
static bool may_have_line(const char *name)
{
    return strcspn(name, ".+/:") < strcspn(name, "@");
}

static bool counter_may_follow(struct buffer *stem, bool is_nested, bool has_line)
{
    for (size_t i = 0; i < COUNT_OF(counter_leads); i++) {
        if (buffer_ends_with(stem, counter_leads[i]))
            return true;
    }
    if (has_line && (buffer_ends_with(stem, "@") || buffer_ends_with(stem, "@-")))
        return true;
    /* As in C#'s `<Total>b__3_0`, and Clojure's `total$fn__149`. */
    return is_nested && buffer_ends_with(stem, "__");
}

char *stable_stem(const char *name, uint64_t *number)
{
    const char *plus = strrchr(name, '+');
    const char *start = plus ? text_after(plus, UNNAMED_MARK) : NULL;
    if (start && *start && !start[strspn(start, HEX_DIGITS)]) {
        *number = strtoull(start, NULL, 16);
        return text_copy_n(name, start - name);
    }
    CLEANUP(buffer_free) struct buffer stem = {0};
    bool is_nested = false;
    bool has_line = may_have_line(name);
    for (*number = 0; *name;) {
        if (isdigit((unsigned char)*name) && counter_may_follow(&stem, is_nested, has_line)) {
            *number = *number * COUNTER_BASE + strtoull(name, NULL, 10);
            name += strspn(name, DIGITS);
        } else {
            is_nested |= *name == '>' || *name == '$';
            buffer_add_byte(&stem, *name++);
        }
    }
    return text_copy(buffer_text(&stem));
}

bool stable_stem_is_unnamed(const char *stem)
{
    return text_ends_with(stem, UNNAMED_MARK);
}

/* The colon of a ":NUMBER" that ends at `end`, or NULL. */
static char *number_before(const char *start, char *end)
{
    char *at = end;
    while (at > start && isdigit((unsigned char)at[-1]))
        at--;
    return at < end && at > start && at[-1] == ':' ? at - 1 : NULL;
}

bool name_cut_position(char *name, const char **file, uint32_t *line, uint32_t *column)
{
    char *space = strrchr(name, ' ');
    if (!space)
        return false;
    bool is_bracketed = space[1] == '(' && text_ends_with(space, ")");
    char *last = number_before(space, space + strlen(space) - is_bracketed);
    if (!last)
        return false;
    char *first = number_before(space, last);
    *column = first ? strtoul(last + 1, NULL, 10) : 0;
    first = first ? first : last;
    *line = strtoul(first + 1, NULL, 10);
    *file = space + 1 + is_bracketed;
    *space = *first = '\0';
    return true;
}
