#include "query/query.h"

#include <string.h>

#include "base/units.h"

#define NUMBER_CHARACTERS "0123456789."

const char *const grouping_names[] = {"function", "line",    "tier",  "compilation", "file",
                                      "module",   "address", "state", "label",       NULL};

const char *const state_names[] = {"running", "runnable", "blocked"};

struct error *time_range_parse(const char *text, struct time_range *range)
{
    const char *dash = strchr(text, '-');
    if (!dash)
        return error_with_fix(error_new("'%s' is not a range of time", text),
                              "Write it like 1s-2.5s, 500ms- or -3s.");
    const char *end = dash + 1;
    *range = (struct time_range){0, UINT64_MAX};
    if (*end)
        TRY(units_parse_time(end, &range->end));
    if (dash > text) {
        bool bare = text + strspn(text, NUMBER_CHARACTERS) == dash;
        AUTO_FREE char *start = text_format("%.*s%s", (int)(dash - text), text,
                                            bare ? end + strspn(end, NUMBER_CHARACTERS) : "");
        TRY(units_parse_time(start, &range->start));
    }
    if (range->start >= range->end)
        return error_with_fix(error_new("'%s' does not end after it starts", text),
                              "Put the earlier time first.");
    return NULL;
}

void query_free(struct query *query)
{
    vector_free(&query->processes);
    vector_free(&query->threads);
    vector_free(&query->times);
    vector_free(&query->states);
    vector_free(&query->labels);
    vector_free(&query->transforms);
}
