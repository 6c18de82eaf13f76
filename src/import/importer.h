/* One format that we read. Each has a row in import.c. */
#pragma once

#include "base/source.h"
#include "import/builder.h"

struct importer {
    bool is_text; /* it gets its source through text_source.h */
    /* `head` is the start of the source: IMPORT_HEAD_BYTES or more, unless that is all. */
    bool (*recognise)(struct cursor head);
    /* Says where and why it fails. The caller checks the source and the builder afterwards. */
    struct error *(*read)(struct source *source, struct builder *builder);
};

#define IMPORT_HEAD_BYTES (256 * KIB)
