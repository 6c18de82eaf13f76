/*
 * Which methods, inlined in each other, a compiled instruction belongs to. The JVM records that at
 * each call, exactly. In between it has a record only here and there, each for the code before it.
 */
#pragma once

#include "runtime/hotspot/blob.h"

/* A method and a line, and where it was inlined. */
struct inlined_scope {
    const struct source_function *function;
    const struct inlined_scope *caller; /* NULL for the compiled method itself */
    uint32_t line;
    uint32_t depth; /* from 1 */
};

struct scope_site {
    const struct inlined_scope *scope; /* NULL if the JVM has no record, or it cannot be read */
    struct code_span span;             /* the offsets that share the record */
    bool has_line;                     /* the innermost scope's */
    bool is_unreadable;
};

/*
 * For a pc, or for the last byte of a call. An interrupt waits for the slow instruction to finish,
 * so a pc gets the scopes of the code just before it.
 */
struct scope_site blob_scope_at(struct jvm *jvm, struct blob *blob, uint32_t offset);

/*
 * Tells of a call to a stub or to the VM that ends with this byte and has no record. It may belong
 * to the code before it or after it, so it gets only the scopes that those two share.
 */
void blob_note_unrecorded_call(struct blob *blob, uint32_t offset);

/* Whether the JVM has a record for a call that returns to this offset. */
bool blob_has_return_at(struct jvm *jvm, struct blob *blob, uint32_t offset);

void blob_scopes_free(struct blob_scopes *scopes);
