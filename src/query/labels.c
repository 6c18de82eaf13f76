#include "query/labels.h"

#include <string.h>

#include "base/buffer.h"

#define MOST_LISTED 12

bool label_next(const char **tags, struct label *label)
{
    const char *text = *tags + strspn(*tags, "\n");
    *label = (struct label){text, strcspn(text, "\n"), strcspn(text, "=\n")};
    *tags = text + label->size;
    return label->size > 0;
}

bool label_has_key(const struct label *label, const char *word)
{
    return strcspn(word, "=") == label->key_size && memcmp(word, label->text, label->key_size) == 0;
}

static bool has_label(const char *tags, const char *word)
{
    struct label label;
    while (label_next(&tags, &label)) {
        bool is_whole = strlen(word) == label.size && memcmp(word, label.text, label.size) == 0;
        if (is_whole || (!strchr(word, '=') && label_has_key(&label, word)))
            return true;
    }
    return false;
}

bool labels_match(const char *tags, const struct query *query)
{
    vector_each (word, &query->labels) {
        struct label wanted = {*word, strlen(*word), strcspn(*word, "=")};
        bool found = false;
        vector_each (alternative, &query->labels)
            found |= label_has_key(&wanted, *alternative) && has_label(tags, *alternative);
        if (!found)
            return false;
    }
    return true;
}

/* The first few labels with the key of `word`, or for NULL the keys. `event` is 0 for any. */
static char *list_labels(const struct profile *profile, const char *word, uint32_t event)
{
    CLEANUP(interner_free) struct interner seen = {0};
    vector_each (context, &profile->contexts) {
        if (event && context->event != event)
            continue;
        struct label label;
        for (const char *tags = context->tags; label_next(&tags, &label);) {
            if (!word || label_has_key(&label, word))
                interner_add(&seen, label.text, word ? label.size : label.key_size, NULL);
        }
    }
    CLEANUP(buffer_free) struct buffer list = {0};
    for (uint32_t i = 1; i <= MIN(seen.keys.count, MOST_LISTED); i++)
        buffer_add_format(&list, "%s%s", i > 1 ? ", " : "", interner_text(&seen, i));
    if (seen.keys.count > MOST_LISTED)
        buffer_add_format(&list, " and %zu more", seen.keys.count - MOST_LISTED);
    return text_copy(buffer_text(&list));
}

char *labels_list_keys(const struct profile *profile, uint32_t event)
{
    return list_labels(profile, NULL, event);
}

static struct error *check_word(const struct profile *profile, const char *word)
{
    vector_each (context, &profile->contexts) {
        if (has_label(context->tags, word))
            return NULL;
    }
    struct error *error = error_new("no label matches '%s'", word);
    AUTO_FREE char *values = list_labels(profile, word, 0);
    if (*values)
        return error_with_fix(error, "The profile has %s.", values);
    AUTO_FREE char *keys = list_labels(profile, NULL, 0);
    if (*keys)
        return error_with_fix(error, "The profile's keys are %s.", keys);
    return error_with_fix(error, "The profile has none: a program sets them through jitsight.h.");
}

struct error *labels_check(const struct profile *profile, const struct query *query)
{
    vector_each (word, &query->labels)
        TRY(check_word(profile, *word));
    return query->label_key ? check_word(profile, query->label_key) : NULL;
}
