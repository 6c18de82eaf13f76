#include "query/pattern.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define MOST_OFFERED 5
#define LONGEST_OFFERED 100
#define LONGEST_TYPED 64
#define LONGEST_COMPARED 256
#define LETTERS_PER_SLIP 3
#define REGEX_SIGNS "/^$\\*+?"
#define REGEX_MESSAGE_SIZE 128

static bool is_between_slashes(const char *text)
{
    return strlen(text) > 2 && text_starts_with(text, "/") && text_ends_with(text, "/");
}

struct error *pattern_compile(const char *text, struct pattern *pattern)
{
    *pattern = (struct pattern){.text = text};
    if (!*text)
        return error_with_fix(error_new("the pattern is empty"),
                              "Give a part of a name, or a regular expression between slashes.");
    if (!is_between_slashes(text))
        return NULL;
    AUTO_FREE char *expression = text_copy_n(text + 1, strlen(text) - 2);
    int failure = regcomp(&pattern->regex, expression, REG_EXTENDED | REG_NOSUB);
    pattern->is_regex = !failure;
    if (!failure)
        return NULL;
    char message[REGEX_MESSAGE_SIZE];
    regerror(failure, &pattern->regex, message, sizeof message);
    return error_with_fix(error_new("'%s' is not a regular expression: %s", text, message),
                          "The syntax is that of `grep -E`. Without slashes, it is plain text.");
}

void pattern_free(struct pattern *pattern)
{
    if (pattern->is_regex)
        regfree(&pattern->regex);
    pattern->is_regex = false;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    if (pattern->is_regex)
        return regexec(&pattern->regex, name, 0, NULL, 0) == 0;
    return strstr(name, pattern->text) != NULL;
}

static const char *full_name(const struct profile_function *function, enum pattern_subject subject)
{
    if (subject == PATTERN_FUNCTION)
        return function->shown_name;
    return *function->module ? function->module : function->file;
}

static const char *short_name(const struct profile_function *function, enum pattern_subject subject)
{
    return subject == PATTERN_MODULE ? path_basename(full_name(function, subject)) : function->name;
}

typedef const char *name_getter(const struct profile_function *, enum pattern_subject);

static size_t mark_by(name_getter *get_name, const struct pattern *pattern,
                      enum pattern_subject subject, const struct profile *profile, bool *chosen)
{
    /* Nobody who types `run` means this mark. */
    bool means_truncated = strstr(pattern->text, "truncated") != NULL;
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const char *name = get_name(&profile->functions.items[i], subject);
        chosen[i] = *name && pattern_matches(pattern, name) &&
                    (means_truncated || strcmp(name, TRUNCATED_NAME) != 0);
        count += chosen[i];
    }
    return count;
}

/* `add(int)` chooses among overloads, which are shown with their positions instead. */
static size_t mark_by_signature(const struct pattern *pattern, const struct profile *profile,
                                bool *chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        AUTO_FREE char *name = text_format("%s%s", function->name, function->signature);
        chosen[i] = *function->signature && pattern_matches(pattern, name);
        count += chosen[i];
    }
    return count;
}

size_t pattern_mark(const struct pattern *pattern, enum pattern_subject subject,
                    const struct profile *profile, bool *chosen)
{
    size_t count = mark_by(short_name, pattern, subject, profile, chosen);
    if (!count)
        count = mark_by(full_name, pattern, subject, profile, chosen);
    if (!count && subject == PATTERN_FUNCTION && strchr(pattern->text, '('))
        count = mark_by_signature(pattern, profile, chosen);
    return count;
}

/* How many letters of `typed` must be added, dropped or changed to make it a part of `name`. */
static size_t distance_to_part(const char *typed, size_t length, const char *name)
{
    size_t cost[LONGEST_TYPED + 1];
    for (size_t i = 0; i <= length; i++)
        cost[i] = i;
    size_t best = length;
    for (size_t at = 0; at < LONGEST_COMPARED && name[at]; at++) {
        int letter = tolower((unsigned char)name[at]);
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + ((unsigned char)typed[i - 1] != letter);
            diagonal = cost[i];
            cost[i] = MIN(changed, MIN(cost[i], cost[i - 1]) + 1);
        }
        best = MIN(best, cost[length]);
    }
    return best;
}

/* The letters of a pattern, in lower case. Gives their number. */
static size_t find_letters(const char *text, char letters[LONGEST_TYPED])
{
    const char *signs = is_between_slashes(text) ? REGEX_SIGNS : "";
    size_t length = 0;
    for (; *text && length < LONGEST_TYPED; text++) {
        if (!strchr(signs, *text))
            letters[length++] = (char)tolower((unsigned char)*text);
    }
    return length;
}

struct offer {
    const char *name;
    size_t distance;
};

struct offers {
    struct offer best[MOST_OFFERED + 1]; /* in order; the last is room to insert */
    size_t count;
};

static bool is_nearer(const struct offer *a, const struct offer *b)
{
    if (a->distance != b->distance)
        return a->distance < b->distance;
    return strlen(a->name) < strlen(b->name);
}

static void offers_consider(struct offers *offers, struct offer offer)
{
    for (size_t i = 0; i < offers->count; i++) {
        if (strcmp(offers->best[i].name, offer.name) == 0)
            return;
    }
    size_t at = offers->count;
    for (; at > 0 && is_nearer(&offer, &offers->best[at - 1]); at--)
        offers->best[at] = offers->best[at - 1];
    offers->best[at] = offer;
    offers->count = MIN(offers->count + 1, MOST_OFFERED);
}

struct error *pattern_unmatched(const char *text, enum pattern_subject subject,
                                const struct profile *profile)
{
    char letters[LONGEST_TYPED];
    size_t length = find_letters(text, letters);
    struct offers offers = {0};
    for (size_t i = 1; i < profile->functions.count; i++) {
        const char *name = short_name(&profile->functions.items[i], subject);
        if (*name && *name != '[')
            offers_consider(&offers, (struct offer){name, distance_to_part(letters, length, name)});
    }
    const char *noun = subject == PATTERN_MODULE ? "module" : "function";
    struct error *error = error_new("no %s matches '%s'", noun, text);
    if (!offers.count)
        return error_with_fix(error, "The profile names no %s.", noun);

    /* Where some names are close, the far ones are only noise. */
    size_t close = (length + LETTERS_PER_SLIP - 1) / LETTERS_PER_SLIP;
    size_t farthest = offers.best[0].distance <= close ? close : length;
    CLEANUP(buffer_free) struct buffer list = {0};
    for (size_t i = 0; i < offers.count && offers.best[i].distance <= farthest; i++)
        buffer_add_format(&list, "%s'%.*s'", i ? ", " : "", LONGEST_OFFERED, offers.best[i].name);
    return error_with_fix(error, "Nearest: %s.", buffer_text(&list));
}

struct error *pattern_choose(const char *text, enum pattern_subject subject,
                             const struct profile *profile, bool **chosen)
{
    *chosen = allocate_zeroed(profile->functions.count, sizeof **chosen);
    CLEANUP(pattern_free) struct pattern pattern = {0};
    TRY(pattern_compile(text, &pattern));
    if (!pattern_mark(&pattern, subject, profile, *chosen))
        return pattern_unmatched(text, subject, profile);
    return NULL;
}
