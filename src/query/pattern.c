#include "query/pattern.h"

#include <string.h>

#include "base/text.h"
#include "query/nearest.h"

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

static bool pattern_matches(const struct pattern *pattern, const char *name)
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

struct error *pattern_unmatched(const char *text, enum pattern_subject subject,
                                const struct profile *profile)
{
    struct nearest nearest = nearest_start(text, is_between_slashes(text) ? REGEX_SIGNS : "");
    for (size_t i = 1; i < profile->functions.count; i++) {
        const char *name = short_name(&profile->functions.items[i], subject);
        if (*name && *name != '[')
            nearest_consider(&nearest, name);
    }
    const char *noun = subject == PATTERN_MODULE ? "module" : "function";
    struct error *error = error_new("no %s matches '%s'", noun, text);
    if (!nearest.count)
        return error_with_fix(error, "The profile names no %s.", noun);
    AUTO_FREE char *list = nearest_list(&nearest);
    return error_with_fix(error, "Nearest: %s.", list);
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
