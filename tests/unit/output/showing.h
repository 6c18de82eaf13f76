/* Asks a story a query, and checks what is written. */
#pragma once

#include "profile/story.h"

#include "output/rendering.h"

static inline char *render(const struct story *story, const struct query *query, enum form form)
{
    CLEANUP(selection_free) struct selection selection;
    struct error *error = selection_make(&story->profile, query, &selection);
    if (error) {
        char *message = text_format("%s. %s", error->cause, error->fix);
        error_free(error);
        return message;
    }
    return render_selection(&selection, form);
}

static inline void assert_shows(const struct story *story, struct query query, enum form form,
                                const char *part)
{
    AUTO_FREE char *text = render(story, &query, form);
    if (form == FOLDED)
        assert_string_equal(text, part);
    else if (!strstr(text, part))
        fail_msg("no '%s' in:\n%s", part, text);
}

#define LIST(type, ...)                                             \
    {                                                               \
        (type[]){__VA_ARGS__}, COUNT_OF(((type[]){__VA_ARGS__})), 0 \
    }
#define WORDS(...) LIST(const char *, __VA_ARGS__)
#define TIMES(...) LIST(struct time_range, __VA_ARGS__)
#define QUERY(...) ((struct query){__VA_ARGS__})
