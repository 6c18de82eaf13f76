#include "query/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"

#define LONGEST_LISTED 100
#define LONGEST_COMPARED 256
#define LETTERS_PER_SLIP 3

struct nearest nearest_start(const char *typed, const char *ignored)
{
    struct nearest nearest = {0};
    for (; *typed && nearest.length < NEAREST_LONGEST_TYPED; typed++) {
        if (!strchr(ignored, *typed))
            nearest.letters[nearest.length++] = (char)tolower((unsigned char)*typed);
    }
    return nearest;
}

/* How many letters of `typed` must be added, dropped or changed to make it a part of `name`. */
static size_t distance_to_part(const char *typed, size_t length, const char *name)
{
    size_t cost[NEAREST_LONGEST_TYPED + 1];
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

static bool is_nearer(const struct near_name *a, const struct near_name *b)
{
    if (a->distance != b->distance)
        return a->distance < b->distance;
    return strlen(a->name) < strlen(b->name);
}

void nearest_consider(struct nearest *nearest, const char *name)
{
    for (size_t i = 0; i < nearest->count; i++) {
        if (strcmp(nearest->best[i].name, name) == 0)
            return;
    }
    struct near_name near = {name, distance_to_part(nearest->letters, nearest->length, name)};
    size_t at = nearest->count;
    for (; at > 0 && is_nearer(&near, &nearest->best[at - 1]); at--)
        nearest->best[at] = nearest->best[at - 1];
    nearest->best[at] = near;
    nearest->count = MIN(nearest->count + 1, NEAREST_KEPT);
}

char *nearest_list(const struct nearest *nearest)
{
    const struct near_name *best = nearest->best;
    /* Where some names are close, the far ones are only noise. */
    size_t close = (nearest->length + LETTERS_PER_SLIP - 1) / LETTERS_PER_SLIP;
    size_t farthest = best[0].distance <= close ? close : nearest->length;
    CLEANUP(buffer_free) struct buffer list = {0};
    for (size_t i = 0; i < nearest->count && best[i].distance <= farthest; i++)
        buffer_add_format(&list, "%s'%.*s'", i ? ", " : "", LONGEST_LISTED, best[i].name);
    return text_copy(buffer_text(&list));
}
