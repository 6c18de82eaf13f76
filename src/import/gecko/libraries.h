/* Names a profile's native addresses, from the files on this machine that have its build ids. */
#pragma once

#include "import/builder.h"
#include "import/json_document.h"

/* All zero is empty. */
struct gecko_libraries {
    VECTOR(struct gecko_mapping) mappings; /* of the process in hand, by address */
    struct interner build_ids;
    struct map paths; /* by the number of a build id */
    struct interner file_keys;
    VECTOR(struct gecko_file) files; /* in the order of their keys */
};

/* Turns to another process. */
void gecko_libraries_enter(struct gecko_libraries *libraries, const struct json_value *list);

bool gecko_libraries_contain(const struct gecko_libraries *libraries, uint64_t address);

uint32_t gecko_libraries_locate(struct gecko_libraries *libraries, struct builder *builder,
                                uint64_t address);

void gecko_libraries_free(struct gecko_libraries *libraries);
