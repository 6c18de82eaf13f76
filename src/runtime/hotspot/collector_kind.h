/* What to call the pauses of each collector in the JVM's counters, from outside and in the agent.
 */
#pragma once

#include "base/text.h"

enum collector_number {
    COLLECTOR_YOUNG,
    COLLECTOR_FULL,
    COLLECTOR_CYCLE
};

struct collector_kind {
    const char *name;
    bool has_causes; /* a concurrent cycle sets none, or overlaps with another that does */
};

/* `title` is the JVM's own name for it. */
static inline struct collector_kind collector_kind_of(enum collector_number number,
                                                      const char *title)
{
    if (text_starts_with(title, "ZGC minor"))
        return (struct collector_kind){"minor cycle", false};
    if (text_starts_with(title, "ZGC major"))
        return (struct collector_kind){"major cycle", false};
    if (number == COLLECTOR_CYCLE || text_starts_with(title, "CMS"))
        return (struct collector_kind){"concurrent cycle", false};
    return (struct collector_kind){number == COLLECTOR_YOUNG ? "young" : "full", true};
}
