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

/* With every section. From malloc. */
static inline char *render_selection(struct selection *selection, enum form form)
{
    CLEANUP(view_free) struct view view;
    view_make(selection, &view);
    struct report_options options = {0};
    memset(options.sections, true, sizeof options.sections);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (form >= FOLDED)
        folded_write(out, &view, form == FOLDED_THREADS);
    else
        (form == TEXT ? report_write_text : report_write_json)(out, &view, &options);
    fclose(out);
    return text;
}
