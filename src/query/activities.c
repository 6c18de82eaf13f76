#include "query/activities.h"

#include <string.h>

bool activity_is_chosen(const struct selection *selection, const struct profile_activity *activity,
                        enum activity_kind kind)
{
    return activity->kind == kind &&
           selection->choice.owners[profile_activity_process(selection->profile, activity)] &&
           query_covers_time(selection->query, activity->time);
}

void coverage_make(const struct selection *selection, enum activity_kind kind,
                   struct coverage *coverage)
{
    const struct profile *profile = selection->profile;
    *coverage = (struct coverage){0};
    CLEANUP(map_free) struct map places = {0};
    bool is_stated = false;
    vector_each (entry, &profile->coverages) {
        is_stated |= entry->kind == kind;
        if (entry->kind != kind || !selection->choice.owners[entry->process])
            continue;
        if (!map_get(&places, entry->process)) {
            vector_push(&coverage->processes, *entry);
            map_put(&places, entry->process, coverage->processes.count);
        }
        coverage->processes.items[map_get(&places, entry->process) - 1].flags |= entry->flags;
        coverage->flags |= entry->flags;
    }
    /* Damage may have taken the coverage, and left the activities. */
    coverage->is_watched =
        is_stated ? coverage->processes.count > 0 : profile->activity_totals[kind].count > 0;
}

void coverage_free(struct coverage *coverage)
{
    vector_free(&coverage->processes);
}

static void add_activity(struct tally_row *row, const struct profile_activity *activity)
{
    row->count += activity->count;
    row->duration += activity->duration;
    row->bytes += activity->bytes;
}

static int longest_first(const void *left, const void *right)
{
    const struct tally_row *a = left;
    const struct tally_row *b = right;
    if (a->duration != b->duration)
        return COMPARE(b->duration, a->duration);
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->name != b->name ? strcmp(a->name, b->name) : strcmp(a->detail, b->detail);
}

void tally_make(const struct selection *selection, enum activity_kind kind, unsigned keys,
                struct tally *tally)
{
    const char *none = "";
    *tally = (struct tally){.total = {.name = none, .detail = none}};
    CLEANUP(interner_free) struct interner known = {0};
    vector_each (activity, &selection->profile->activities) {
        if (!activity_is_chosen(selection, activity, kind))
            continue;
        const char *key[] = {keys & TALLY_BY_NAME ? activity->name : none,
                             keys & TALLY_BY_DETAIL ? activity->detail : none};
        bool added;
        uint32_t number = interner_add(&known, key, sizeof key, &added);
        if (added)
            vector_push(&tally->rows, (struct tally_row){.name = key[0], .detail = key[1]});
        add_activity(&tally->rows.items[number - 1], activity);
        add_activity(&tally->total, activity);
    }
    vector_sort(&tally->rows, longest_first);
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->rows);
}
