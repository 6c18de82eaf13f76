/*
 * Transforms rewrite a profile's stacks in place, in one pass over them each. A stack keeps its
 * index and gets other frames, so no sample is touched, and several indices may come to mean equal
 * stacks. What each was, and whether it is dropped, is in the profile's `origins`.
 */
#pragma once

#include "profile/profile.h"
#include "query/query.h"

/* The only frame of a stack that has lost all of its own. */
#define HIDDEN_NAME "[hidden]"

/* Once, on a finished profile, before any selection. Fails if a pattern matches nothing. */
struct error *transforms_apply(struct profile *profile, const struct query *query);

/*
 * For several profiles: check them together, which fails only for a pattern that matches in none,
 * and then reshape each. One may be left with no samples: see the query's `samples_optional`.
 */
struct error *transforms_check(const struct profile *const *profiles, size_t count,
                               const struct query *query);
struct error *transforms_reshape(struct profile *profile, const struct query *query);
