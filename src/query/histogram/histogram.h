/*
 * Samples by the address of their innermost frame. Only bins that have samples exist, so the cost
 * follows the samples and not the size of the range. A sample takes its symbol from its own frame,
 * never from its address, so addresses that were reused cannot give it a wrong one.
 */
#pragma once

#include "query/selection.h"

enum address_symbol_kind {
    ADDRESS_MODULE,
    ADDRESS_EXTERN,
    ADDRESS_STATIC,
    ADDRESS_LABEL,
    ADDRESS_JIT,
    ADDRESS_FUNCTION, /* whose binding is not known: either of the two kinds chooses it */
};

#define ADDRESS_KIND_BIT(kind) (1U << (kind))

/* By their enums. */
extern const char *const address_symbol_kind_names[];
extern const char *const address_space_kind_names[];
extern const char *const omission_names[];

/* All zero but `bins` asks for the busiest process, with all kinds of symbols. */
struct histogram_request {
    const char *module; /* a pattern, or NULL */
    const char *function;
    uint64_t low;
    uint64_t high;    /* not part of the range; 0 if there is no range */
    unsigned symbols; /* a bit for each kind */
    size_t bins;      /* at most; but each space gets one */
};

enum address_space_kind {
    SPACE_PROCESS,
    SPACE_FILE,     /* a module's own addresses, as objdump shows them */
    SPACE_IMPORTED, /* of one module, as another tool gave them */
    SPACE_OFFSETS,  /* into one function of the kernel, or into bytecode */
};

/* Addresses can be compared only within one. */
struct address_space {
    enum address_space_kind kind;
    const char *name; /* of the process, module or function */
};

struct address_symbol {
    enum address_symbol_kind kind;
    const char *name;
    const char *module;
    const char *function; /* that a label lies in, or "" */
    const char *compiler;
    enum tier tier;
    bool has_start;
    uint64_t start;
    uint64_t size; /* 0 if not known */
};

struct bin_share {
    uint32_t symbol;
    uint64_t weight;
};

struct bin {
    uint32_t space;
    uint64_t start;
    uint64_t size;
    uint64_t gap; /* the empty bytes since the bin before it in its space */
    uint64_t weight;
    size_t first_share; /* the heaviest comes first */
    size_t share_count;
};

/* Why samples of the module or function that was asked for are in no bin. */
enum omission {
    OMITTED_OTHER_PROCESS,
    OMITTED_OUT_OF_RANGE,
    OMITTED_KERNEL,
    OMITTED_BYTECODE,
    OMITTED_NO_ADDRESS,
    OMISSION_COUNT
};

/* In the selection's weights. */
struct histogram {
    const struct selection *selection;
    struct histogram_request request;
    const struct profile_process *process; /* NULL if only files' addresses are shown */
    uint64_t bin_size;                     /* a power of two; 1 tells single instructions apart */
    uint64_t weight;
    uint64_t heaviest; /* bin */
    uint64_t omitted[OMISSION_COUNT];
    VECTOR(struct address_space) spaces;
    VECTOR(struct address_symbol) symbols;
    VECTOR(struct bin) bins; /* by space, and then by address */
    VECTOR(struct bin_share) shares;
};

/* Fails if no sample is left. Free the histogram even then. */
struct error *histogram_make(const struct selection *selection,
                             const struct histogram_request *request, struct histogram *histogram);
void histogram_free(struct histogram *histogram);
