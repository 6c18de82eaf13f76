/* How a user names functions or modules: by a part of the name, or by /a regular expression/. */
#pragma once

#include <regex.h>

#include "profile/profile.h"

/* All zero may be freed. */
struct pattern {
    const char *text; /* as typed; it stays the caller's */
    bool is_regex;
    regex_t regex; /* POSIX extended */
};

enum pattern_subject {
    PATTERN_FUNCTION, /* by its plain name, or if none matches by the name as shown */
    PATTERN_MODULE,   /* by the last part of its path, or if none matches by all of it */
};

struct error *pattern_compile(const char *text, struct pattern *pattern);
void pattern_free(struct pattern *pattern);

/* Sets `chosen`, which has an item for each function of a finished profile. Gives how many. */
size_t pattern_mark(const struct pattern *pattern, enum pattern_subject subject,
                    const struct profile *profile, bool *chosen);

/* "no function matches 'x'", with the nearest names in the profile as its fix. */
ALLOCATES struct error *pattern_unmatched(const char *text, enum pattern_subject subject,
                                          const struct profile *profile);

/* The three steps in one. `*chosen` is by function; free it, even after an error. */
struct error *pattern_choose(const char *text, enum pattern_subject subject,
                             const struct profile *profile, bool **chosen);
