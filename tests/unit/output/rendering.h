/* What a selection looks like in each form of output. */
#pragma once

#include <string.h>

#include "output/folded.h"
#include "output/report.h"

enum form {
    TEXT,
    JSON,
    FOLDED,
    FOLDED_THREADS
};

/* With every section, or with those that would be shown by default. From malloc. */
static inline char *render_sections(struct selection *selection, enum form form, bool by_default)
{
    CLEANUP(view_free) struct view view;
    view_make(selection, &view);
    struct report_options options = {.by_default = by_default};
    memset(options.sections, true, sizeof options.sections);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (form >= FOLDED)
        folded_exporter.write(out, &view,
                              &(struct export_options){.threads = form == FOLDED_THREADS});
    else
        (form == TEXT ? report_write_text : report_write_json)(out, &view, &options);
    fclose(out);
    return text;
}

static inline char *render_selection(struct selection *selection, enum form form)
{
    return render_sections(selection, form, false);
}
