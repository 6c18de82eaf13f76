#include "output/viewer/parts.h"

#include "base/text.h"
#include "base/units.h"
#include "output/viewer/detail_parts.h"
#include "output/viewer/pairs_part.h"
#include "output/viewer/profile_part.h"

const struct viewer_part_kind *const viewer_part_kinds[] = {
    &profile_part,    &before_part,     &machine_part, &source_part, &sources_part,
    &placements_part, &activities_part, &pairs_part,   NULL,
};

bool viewer_part_write(const struct viewer_subject *subject, const char *name, FILE *out)
{
    for (const struct viewer_part_kind *const *kind = viewer_part_kinds; *kind; kind++) {
        const char *rest = text_after(name, (*kind)->name);
        if (rest && !*rest && !(*kind)->list)
            return (*kind)->write(subject, 0, out);
        if (!rest || *rest != '/' || !(*kind)->list)
            continue;
        uint64_t key = 0;
        struct error *wrong = units_parse_count(rest + 1, 0, UINT32_MAX, &key);
        bool is_number = !wrong;
        error_free(wrong);
        return is_number && (*kind)->write(subject, key, out);
    }
    return false;
}
