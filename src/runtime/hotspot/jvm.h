/* One JVM as we see it from outside: what all the parts of this folder share. */
#pragma once

#include "runtime/hotspot/layout.h"
#include "runtime/hotspot/perf_data.h"
#include "runtime/runtime.h"

/* `code->kind`, which also keeps the recorder from naming it again. */
#define HOTSPOT_CODE 0x4853

/* Of compilation: the optimiser's. Those below it are C1's. */
#define HIGHEST_LEVEL 4

/*
 * What we read is younger than the sample, what we keep is older, and memory may have changed hands
 * in between. The JVM counts a class as unloaded before it frees its methods, and as loaded before
 * it runs them. So a reading holds for an earlier sample if no class was unloaded since, and for a
 * later one if none was loaded. Freed memory stays readable, so no reading proves a method alive.
 */
struct turnover {
    bool is_shenandoah; /* which leaves its collections out of the heap's count */
    uint64_t heap;      /* the JVM's own object, which never moves */
    uint64_t collections;
    uint64_t loads;
    uint64_t unloads; /* without the JVM's counters, each collection is taken for one */
    uint64_t era;     /* a method that was read in an earlier one must be read again */
    uint64_t poll_time;
    uint64_t collection_time; /* when we noticed the latest */
    uint64_t unload_time;     /* the same */
    /* When we last found a new one in the place of one that we knew. */
    uint64_t method_reuse_time;
    uint64_t code_reuse_time;
    /* Of late, the shortest time from seeing code run to finding it gone. */
    uint64_t quickest_end;
    uint64_t quickest_end_time;
};

struct jvm {
    struct runtime_host *host;
    struct mapping library;
    struct remote remote;
    struct vm_tables tables;
    struct layout layout;
    struct perf_data counters; /* as of the turnover's last poll */
    struct turnover turnover;

    bool has_dense_scopes; /* DebugNonSafepoints is on */
    bool has_jvmci;        /* Graal or its like stands in for C2 */
    uint64_t estimates;    /* samples that ended in a method which the optimiser had inlined */

    struct methods *methods;
    struct code_cache *code_cache;
    struct interpreter *interpreter;
    struct stub_names *stub_names;
};

static inline uint64_t jvm_read(struct jvm *jvm, uint64_t base, struct vm_field field)
{
    return vm_field_read(&jvm->remote, base, field);
}

/* For a field that is seldom read, and so is not in the layout. */
static inline uint64_t jvm_read_named(struct jvm *jvm, uint64_t base, const char *names)
{
    return jvm_read(jvm, base, vm_tables_field(&jvm->tables, names));
}

static inline const char *jvm_optimiser(const struct jvm *jvm)
{
    return jvm->has_jvmci ? "JVMCI" : "C2";
}

/* For when a read has failed. */
static inline bool jvm_has_ended(struct jvm *jvm)
{
    uint8_t byte;
    return !memory_read(jvm->remote.memory, jvm->library.start, &byte, 1);
}

static inline int64_t jvm_read_signed(struct jvm *jvm, uint64_t base, struct vm_field field)
{
    return vm_field_read_signed(&jvm->remote, base, field);
}
