/*
 * What an attach to one process would give, feature by feature: the columns of docs/runtimes.md.
 * It starts as all of them, and the process's runtime takes away what it knows to be lacking.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum feature {
    FEATURE_NAMES,
    FEATURE_INTERPRETED,
    FEATURE_INLINING,
    FEATURE_LINES,
    FEATURE_TIERS,
    FEATURE_MACHINE_CODE,
    FEATURE_EVENTS,
    FEATURE_COUNT,
};

#define FEATURE_BIT(name) (1U << FEATURE_##name)
#define FEATURES_ALL (FEATURE_BIT(COUNT) - 1)
#define FEATURES_OF_CODE (FEATURES_ALL & ~FEATURE_BIT(EVENTS))

#define OUTLOOK_LAUNCH_FIX "Start the program under `jitsight record`."

/* Of two that are said of a feature, the later in this list holds; of equals, the first said. */
enum extent {
    EXTENT_WHOLE,
    EXTENT_PART,
    EXTENT_NONE,
    EXTENT_MOOT, /* the VM has no such thing */
};

struct prospect {
    enum extent extent;
    char *cause; /* NULL if it is whole */
    char *fix;   /* NULL if it is whole or moot */
};

/* What the recorder has found out about the process. */
struct circumstances {
    const struct error *memory_denial; /* NULL if its memory can be read */
    const struct error *hold_denial;   /* NULL if its threads can be held still, for captures */
    bool has_perf_map;
    bool has_jitdump;
};

/* All zero promises everything. */
struct outlook {
    struct prospect prospects[FEATURE_COUNT];
};

/* `features` are FEATURE_BITs. Texts are copied. A cause is a clause, and a fix a sentence. */
void outlook_limit(struct outlook *outlook, uint32_t features, const char *cause, const char *fix);
void outlook_deny(struct outlook *outlook, uint32_t features, const char *cause, const char *fix);
void outlook_waive(struct outlook *outlook, uint32_t features, const char *cause);

/* Denies them, unless `obstacle` is NULL. */
void outlook_obstruct(struct outlook *outlook, uint32_t features, const struct error *obstacle);

/* For a VM whose collections and compilations we have no way to hear of. */
void outlook_deny_events(struct outlook *outlook);

void outlook_free(struct outlook *outlook);
