#include "query/markers.h"

#include <string.h>

#include "base/capped.h"

bool marker_is_chosen(const struct selection *selection, const struct profile_marker *marker,
                      bool with_runtime)
{
    return (with_runtime || !marker->of_runtime) && selection->choice.contexts[marker->context] &&
           query_covers_time(selection->query, marker->time);
}

static void keep_text(struct marker_kind *kind, const char *text)
{
    for (size_t i = 0; i < kind->text_count; i++) {
        if (kind->texts[i] == text)
            return;
    }
    if (kind->text_count < MARKER_TEXTS_KEPT)
        kind->texts[kind->text_count++] = text;
    else
        kind->has_more_texts = true;
}

static void count_marker(struct markers *markers, struct interner *keys,
                         const struct profile_marker *marker)
{
    const char *key[] = {marker->category, marker->name};
    bool added;
    uint32_t number = interner_add(keys, key, sizeof key, &added);
    if (added)
        vector_push(&markers->kinds,
                    (struct marker_kind){.category = marker->category, .name = marker->name});
    struct marker_kind *kind = &markers->kinds.items[number - 1];
    kind->count++;
    kind->with_stack += marker->has_stack;
    kind->intervals += marker->duration > 0;
    kind->total_ns = sum_capped(kind->total_ns, marker->duration);
    kind->maximum_ns = MAX(kind->maximum_ns, marker->duration);
    if (*marker->text)
        keep_text(kind, marker->text);
}

/* An interval comes before those that it encloses. */
static int earliest_first(const void *left, const void *right)
{
    const struct profile_marker *a = left;
    const struct profile_marker *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->duration, a->duration);
}

static int longest_first(const void *left, const void *right)
{
    const struct marker_kind *a = left;
    const struct marker_kind *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->category != b->category ? strcmp(a->category, b->category) : strcmp(a->name, b->name);
}

void markers_make(const struct selection *selection, bool with_runtime, struct markers *markers)
{
    *markers = (struct markers){0};
    vector_each (marker, &selection->profile->markers) {
        if (marker_is_chosen(selection, marker, with_runtime))
            vector_push(&markers->all, *marker);
    }
    vector_sort(&markers->all, earliest_first);
    CLEANUP(interner_free) struct interner keys = {0};
    vector_each (marker, &markers->all)
        count_marker(markers, &keys, marker);
    vector_sort(&markers->kinds, longest_first);
}

void markers_free(struct markers *markers)
{
    vector_free(&markers->all);
    vector_free(&markers->kinds);
}
