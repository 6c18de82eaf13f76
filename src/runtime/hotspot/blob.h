/* One block of the JVM's code cache: a compiled method, the interpreter, or stubs. */
#pragma once

#include "runtime/hotspot/jvm.h"

enum blob_kind {
    BLOB_COMPILED,
    BLOB_NATIVE_WRAPPER, /* also the intrinsics of method handles and continuations */
    BLOB_INTERPRETER,
    BLOB_STUB,          /* one routine, entered at its first byte */
    BLOB_ROUTINES,      /* many */
    BLOB_CONTINUATIONS, /* those that move a virtual thread's frames */
    BLOB_FRAMELESS,     /* many that only jump on: vtable stubs and the like */
    BLOB_ADAPTER,       /* between the interpreter's calling convention and the compilers' */
    BLOB_DEOPTIMISER,
    BLOB_SCRATCH, /* a compiler's buffer, which never runs */
};

/* All that we read of a blob's header. While this stays the same, so does the blob. */
struct blob_header {
    uint64_t start;
    uint64_t size;
    uint64_t name;
    uint64_t code_start;
    uint64_t code_end;
    int64_t frame_size;     /* in bytes, with the return address */
    int64_t frame_complete; /* the offset from which the frame has that size */

    /* For compiled methods and wrappers. */
    uint64_t method;
    uint64_t compile_id;
    int64_t level;
    uint64_t is_osr;
    uint64_t entry; /* where the frame starts to be built */
    uint64_t call_stubs;
    uint64_t deopt_handlers[2];
    int64_t original_pc_offset;
    uint64_t pc_descs;
    uint64_t pc_descs_end;
    uint64_t scopes;
    uint64_t metadata;
};

struct blob {
    struct blob_header header;
    enum blob_kind kind;
    struct code *code;
    const struct source_function *function; /* of a compiled method or a wrapper */
    uint64_t first_seen;
    uint64_t checked_round;
    uint64_t alive_at; /* a time at which it ran, and after which it was checked */
    struct blob_scopes *scopes;
    bool has_new_records; /* `scopes` has grown since the header was last seen to stand */
};

enum blob_state {
    BLOB_ABSENT, /* the block is free, dead or unreadable */
    BLOB_UNFINISHED,
    BLOB_READY,
};

/* What blob_read_header reads of a block. */
static inline struct remote_span blob_header_span(const struct jvm *jvm, uint64_t block)
{
    return (struct remote_span){block, jvm->layout.block_bytes + jvm->layout.nmethod_bytes};
}

/* `block` is the address of its heap block. */
enum blob_state blob_read_header(struct jvm *jvm, uint64_t block, struct blob_header *header,
                                 enum blob_kind *kind);

/* NULL if its method cannot be read. */
struct blob *blob_new(struct jvm *jvm, const struct blob_header *header, enum blob_kind kind);

/* A runtime's stub with a readable name, from the JVM's own. */
struct code *blob_stub_code(uint64_t start, uint64_t end, const char *name);

void blob_free(struct blob *blob);
