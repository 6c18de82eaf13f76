/* The findings of the `tier` section, and what they share with the rest of it. */
#pragma once

#include "output/section.h"
#include "query/tiers/findings.h"

void put_findings(struct terminal *terminal, const struct report *report,
                  const struct tier_history *history);
void json_findings(struct json *json, const struct report *report,
                   const struct tier_history *history);

/* Names the process, unless it alone ran managed code. */
void put_process_among_others(struct terminal *terminal, const struct report *report,
                              const struct tier_history *history, uint32_t process);

/* The fields that say which function it is. */
void json_function(struct json *json, const struct profile_function *function);
