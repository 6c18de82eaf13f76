#include "output/exporter.h"

struct error *exporter_check_samples(const struct view *view, const struct export_options *options)
{
    (void)options;
    if (view->selection->groups.count)
        return NULL;
    return error_with_fix(error_new("the profile has no samples, and this format needs some"),
                          "`jitsight report` shows what it has.");
}
