#include "output/map_lines.h"

#include <inttypes.h>

#include "base/text.h"

/* perf skips a line whose name is shorter. */
#define SHORTEST_NAME 3

static void write_line(FILE *out, const struct profile *profile, struct range range)
{
    const struct code_owner *owner = range.value;
    const char *host = profile->functions.items[owner->host].shown_name;
    const char *inlined = profile->functions.items[owner->inlined].shown_name;
    AUTO_FREE char *name =
        owner->inlined ? text_format("%s [inlined in %s]", inlined, host) : text_copy(host);
    AUTO_FREE char *harmless = text_printable(name);
    fprintf(out, "%" PRIx64 " %" PRIx64 " %-*s\n", range.start, range.end - range.start,
            SHORTEST_NAME, harmless);
}

void map_lines_write(FILE *out, const struct profile *profile, const struct code_layout *layout)
{
    fputs(MAP_LINES_MARK, out);
    /* perf gives each line a row of its own, so neighbours with one name are joined. */
    struct range joined = {0};
    range_map_each (range, &layout->ranges) {
        if (range->start == joined.end && range->value == joined.value) {
            joined.end = range->end;
            continue;
        }
        if (joined.value)
            write_line(out, profile, joined);
        joined = *range;
    }
    if (joined.value)
        write_line(out, profile, joined);
}
