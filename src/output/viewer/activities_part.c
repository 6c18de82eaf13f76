#include "output/section.h"
#include "output/viewer/detail_parts.h"
#include "query/activities.h"

/* The others are samples of their events. */
static bool is_listed(enum activity_kind kind)
{
    const uint32_t listed = ACTIVITY_BIT(ACTIVITY_GC) | ACTIVITY_BIT(ACTIVITY_COMPILE) |
                            ACTIVITY_BIT(ACTIVITY_DEOPT) | ACTIVITY_BIT(ACTIVITY_LOAD) |
                            ACTIVITY_BIT(ACTIVITY_HEAP_SHOT) | ACTIVITY_BIT(ACTIVITY_HEAP_TYPE) |
                            ACTIVITY_BIT(ACTIVITY_HEAP_HOLDER);
    return listed & ACTIVITY_BIT(kind);
}

/* The parts of a heap shot go with it, whatever their own times. */
static bool is_within(const struct selection *limits, const struct profile_activity *activity)
{
    if (activity->kind == ACTIVITY_HEAP_TYPE || activity->kind == ACTIVITY_HEAP_HOLDER) {
        return activity->shot < limits->profile->activities.count &&
               activity_is_chosen(limits, &limits->profile->activities.items[activity->shot],
                                  ACTIVITY_HEAP_SHOT);
    }
    return activity_is_chosen(limits, activity, activity->kind);
}

static void write_activity(struct json *json, const struct profile *profile, size_t index)
{
    const struct profile_activity *activity = &profile->activities.items[index];
    json_open_list(json, NULL);
    json_number(json, NULL, activity->kind);
    json_number(json, NULL, profile_activity_process(profile, activity));
    json_number(json, NULL, activity->time);
    json_number(json, NULL, activity->count);
    json_number(json, NULL, activity->duration);
    json_number(json, NULL, activity->bytes);
    json_text(json, NULL, activity->name);
    json_text(json, NULL, activity->detail);
    json_number(json, NULL, activity->kind == ACTIVITY_HEAP_SHOT ? index : activity->shot);
    json_close_list(json);
}

static void write_coverages(struct json *json, const struct profile *profile)
{
    json_open_list(json, "coverages");
    vector_each (coverage, &profile->coverages) {
        json_open_object(json, NULL);
        json_number(json, "kind", coverage->kind);
        json_number(json, "process", coverage->process);
        json_bool(json, "isSampled", coverage->flags & COVERAGE_SAMPLED);
        json_bool(json, "isPolled", coverage->flags & COVERAGE_POLLED);
        json_text(json, "method", coverage->method);
        json_close_object(json);
    }
    json_close_list(json);
}

static bool write_activities(const struct viewer_subject *subject, uint32_t key, FILE *out)
{
    (void)key;
    const struct profile *profile = subject->profile;
    const struct query *query = subject->limits ? subject->limits : &(struct query){0};
    CLEANUP(selection_free) struct selection limits = {.profile = profile, .query = query};
    /* Its words have all been found once already. */
    error_free(choice_make(profile, query, &limits.choice));
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_open_list(&json, "activities");
    for (size_t i = 0; i < profile->activities.count && !ferror(out); i++) {
        const struct profile_activity *activity = &profile->activities.items[i];
        if (is_listed(activity->kind) && is_within(&limits, activity))
            write_activity(&json, profile, i);
    }
    json_close_list(&json);
    write_coverages(&json, profile);
    json_open_object(&json, "overhead");
    overhead_write_json(&(struct report){.profile = profile}, &json);
    json_close_object(&json);
    json_close_object(&json);
    return true;
}

const struct viewer_part_kind activities_part = {.name = "activities", .write = write_activities};
