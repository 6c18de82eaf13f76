#include "cli/trace_option.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "record/trace_check.h"

#define LEAST_INTERVAL 64
#define MOST_INTERVAL (KIB * MIB)
#define WORD_LIMIT 16

static struct error *find_kind(const char *word, uint32_t *bit)
{
    const char *words[WORD_LIMIT] = {0};
    for (size_t i = 0; trace_words[i].word; i++)
        words[i] = trace_words[i].word;
    size_t index;
    TRY(option_choose(word, words, &index));
    *bit = trace_words[index].bit;
    return NULL;
}

static struct error *set_interval(const char *value, struct trace_request *request)
{
    TRY(units_parse_size(value, &request->interval));
    if (request->interval < LEAST_INTERVAL || request->interval > MOST_INTERVAL)
        return error_new("'%s' is not from %s to %s", value, units_size(LEAST_INTERVAL).text,
                         units_size(MOST_INTERVAL).text);
    return NULL;
}

/* The agent could only ignore a pattern that it cannot read. */
static struct error *check_pattern(const char *pattern)
{
    size_t length = strlen(pattern);
    if (length < 2 || pattern[0] != '/' || pattern[length - 1] != '/')
        return NULL;
    AUTO_FREE char *expression = text_format("%.*s", (int)length - 2, pattern + 1);
    regex_t compiled;
    if (regcomp(&compiled, expression, REG_EXTENDED | REG_NOSUB) != 0)
        return error_new("'%s' is no regular expression", pattern);
    regfree(&compiled);
    return NULL;
}

static struct error *take_item(char *item, struct trace_request *request)
{
    char *value = strchr(item, '=');
    if (value)
        *value++ = '\0';
    uint32_t bit = 0;
    TRY(find_kind(item, &bit));
    request->kinds |= bit;
    if (!value)
        return NULL;
    if (bit == ACTIVITY_BIT(ACTIVITY_ALLOC) && strcmp(value, "all") == 0) {
        request->kinds |= ACTIVITY_BIT_EVERY_ALLOC;
        return NULL;
    }
    if (bit == ACTIVITY_BIT(ACTIVITY_ALLOC) || bit == ACTIVITY_BIT(ACTIVITY_MALLOC))
        return set_interval(value, request);
    return error_new("'%s' takes no value", item);
}

/* Where the items that follow a pattern begin, or its end. */
static const char *end_of_pattern(const char *pattern)
{
    const char *closing = pattern[0] == '/' ? strrchr(pattern, '/') : pattern;
    return closing + strcspn(closing, ",");
}

struct error *trace_option_parse(const char *list, struct trace_request *request)
{
    for (const char *at = list;; at++) {
        const char *pattern = text_after(at, "call=");
        const char *end = pattern ? end_of_pattern(pattern) : at + strcspn(at, ",");
        if (pattern) {
            free((char *)request->call_pattern);
            request->call_pattern = text_format("%.*s", (int)(end - pattern), pattern);
            request->kinds |= ACTIVITY_BIT(ACTIVITY_CALL);
            TRY(check_pattern(request->call_pattern));
        } else {
            AUTO_FREE char *item = text_format("%.*s", (int)(end - at), at);
            TRY(take_item(item, request));
        }
        at = end;
        if (!*at)
            return NULL;
    }
}
