/* The tags of samples and markers, which users choose by with `--label`. */
#pragma once

#include "query/query.h"

/* One line of a context's tags: KEY=VALUE, with no terminator. */
struct label {
    const char *text;
    size_t size;
    size_t key_size;
};

/* Takes the next label off `*tags`, if there is one. */
bool label_next(const char **tags, struct label *label);

/* `word` is KEY or KEY=VALUE. */
bool label_has_key(const struct label *label, const char *word);

/* Whether the tags have, for each key that the query names, one of the values that it gives. */
bool labels_match(const char *tags, const struct query *query);

/* For people: the first few keys of one event's labels. */
ALLOCATES char *labels_list_keys(const struct profile *profile, uint32_t event);

/* Fails, and says what there is, if the query names a label that nothing has. */
struct error *labels_check(const struct profile *profile, const struct query *query);
