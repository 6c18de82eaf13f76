#include "runtime/outlook.h"

#include <stdlib.h>

#include "base/alloc.h"

static void lower(struct outlook *outlook, uint32_t features, enum extent extent, const char *cause,
                  const char *fix)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        struct prospect *prospect = &outlook->prospects[feature];
        if (!(features >> feature & 1) || prospect->extent >= extent)
            continue;
        free(prospect->cause);
        free(prospect->fix);
        *prospect = (struct prospect){extent, text_copy(cause), fix ? text_copy(fix) : NULL};
    }
}

void outlook_limit(struct outlook *outlook, uint32_t features, const char *cause, const char *fix)
{
    lower(outlook, features, EXTENT_PART, cause, fix);
}

void outlook_deny(struct outlook *outlook, uint32_t features, const char *cause, const char *fix)
{
    lower(outlook, features, EXTENT_NONE, cause, fix);
}

void outlook_waive(struct outlook *outlook, uint32_t features, const char *cause)
{
    lower(outlook, features, EXTENT_MOOT, cause, NULL);
}

void outlook_obstruct(struct outlook *outlook, uint32_t features, const struct error *obstacle)
{
    if (obstacle)
        outlook_deny(outlook, features, obstacle->cause,
                     obstacle->fix ? obstacle->fix : OUTLOOK_LAUNCH_FIX);
}

void outlook_deny_events(struct outlook *outlook)
{
    outlook_deny(outlook, FEATURE_BIT(EVENTS),
                 "this VM's collections and compilations are not watched",
                 "Nothing adds them. The samples still show the time that they take.");
}

void outlook_free(struct outlook *outlook)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        free(outlook->prospects[feature].cause);
        free(outlook->prospects[feature].fix);
    }
    *outlook = (struct outlook){0};
}
