/* One function's cost by source line, and by instruction in each piece of code that holds it. */
#pragma once

#include "query/annotate/disassembly.h"
#include "query/annotate/sources.h"
#include "query/annotate/visits.h"

/* `self` leaves out the functions that are inlined at the line, as a report does. */
struct annotated_line {
    uint32_t line;
    struct cost cost;
};

/* The lines with a cost. In the function's own file, if it was found, also those between. */
struct annotated_file {
    const struct source_file *source;
    VECTOR(struct annotated_line) lines;
};

/* `self` holds all that the instruction took, for whichever function that is inlined there. */
struct listing_row {
    uint64_t offset;
    const struct decoded_instruction *instruction; /* NULL if it is unknown */
    const struct line_span *span;                  /* NULL likewise */
    struct cost cost;
};

enum listing_content {
    LISTING_WHOLE,
    LISTING_EXCERPTS,
    LISTING_NO_BYTES,
    LISTING_BYTECODE,
    LISTING_OTHER_MACHINE,
    LISTING_TOO_LARGE,
};

/* In lower case: "too large". */
const char *listing_content_name(enum listing_content content);

/* `bytes_decoded` adds up what is to be decoded, of which there is a limit. */
enum listing_content listing_content_find(const struct profile *profile, uint32_t code,
                                          uint64_t *bytes_decoded);

/* Of another function's code, it has only the rows at which this function is inlined. */
struct listing {
    uint32_t code;
    bool is_inlined;
    enum listing_content content;
    struct cost cost;
    VECTOR(struct listing_row) rows; /* none if it has no cost */
    struct disassembly disassembly;
};

struct annotation {
    uint32_t function;
    struct cost cost;
    struct cost without_line;
    VECTOR(struct annotated_file) files; /* its own comes first */
    VECTOR(struct listing) listings;     /* the hottest first */
};

struct annotate_options {
    const char *pattern; /* NULL for the function with most time of its own */
    uint64_t limit;      /* of functions */
    bool without_lines;
    bool without_code;
    enum syntax syntax;
    struct source_options sources;
};

/* It refers to the selection's profile, which was loaded with its details. */
struct annotations {
    const struct selection *selection;
    VECTOR(struct annotation) all; /* the hottest first */
    size_t left_out;               /* further functions that match, and have samples */
    struct sources sources;
};

/* Fails if no function with samples matches. Free the annotations even then. */
struct error *annotations_make(const struct selection *selection,
                               const struct annotate_options *options,
                               struct annotations *annotations);

void annotations_free(struct annotations *annotations);
