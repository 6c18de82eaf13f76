/* The tables of a profile.proto, to which its samples refer. */
#pragma once

#include "base/arena.h"
#include "import/builder.h"
#include "import/protobuf.h"

enum pprof_field {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_TIME = 9,
    PPROF_DURATION = 10,
    PPROF_FIELD_LIMIT = 16,
};

/* Fill in `builder`; the rest starts as zero. */
struct pprof_tables {
    struct builder *builder;
    const uint8_t *fault; /* where the first thing that made no sense starts; or NULL */
    const char *fault_cause;
    VECTOR(const char *) strings;
    struct arena arena;
    /* By id, each message as a struct cursor. */
    struct map mappings;
    struct map locations;
    struct map functions;
    struct map written; /* our ids of the locations */
};

void pprof_tables_read(struct pprof_tables *tables, struct cursor profile);

/* `cause` is a literal: "a sample is damaged". */
void pprof_tables_fail(struct pprof_tables *tables, const uint8_t *place, const char *cause);

/* These fail at `place` if there is no such item. */
const char *pprof_tables_string(struct pprof_tables *tables, uint64_t index, const uint8_t *place);
uint32_t pprof_tables_locate(struct pprof_tables *tables, uint64_t id, const uint8_t *place);

/* Whether the location only stands for the missing callers of a stack. */
bool pprof_tables_is_truncation(struct pprof_tables *tables, uint64_t id);

void pprof_tables_free(struct pprof_tables *tables);
