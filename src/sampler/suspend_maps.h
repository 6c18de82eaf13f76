/*
 * A process's mappings, where the kernel does not announce them. Reading them all costs up to a
 * millisecond, so it is done when a sample or the sizes in /proc/PID/status give cause.
 */
#pragma once

#include "sampler/suspend_queue.h"
#include "sampler/task_probe.h"

struct known_mapping {
    struct raw_mapping raw; /* owns its path */
    uint64_t checked_at;
};

struct stack_region {
    uint64_t start;
    uint64_t end;
};

/* All zero is a process of which nothing has been told. */
struct suspend_maps {
    VECTOR(struct known_mapping) code; /* both in order of address */
    VECTOR(struct stack_region) stacks;
    uint64_t code_size;
    uint64_t other_sizes;
    uint64_t read_at;
    uint64_t read_cost;
};

struct maps_check {
    struct probe *probe;             /* of a thread that lives */
    const struct raw_sample *sample; /* that it has just given, or NULL */
    bool has_faulted;                /* since its last check, as it does in code that is new */
    struct suspend_queue *queue;     /* where new mappings are told, or NULL */
};

/* False if one file has replaced another, so that nobody knows which the sample was taken in. */
bool suspend_maps_check(struct suspend_maps *maps, const struct maps_check *check);

/* How much lies above `stack_pointer` in a thread's stack; 0 in any other memory. */
uint64_t suspend_maps_stack_depth(const struct suspend_maps *maps, uint64_t stack_pointer);

void suspend_maps_inherit(struct suspend_maps *child, const struct suspend_maps *parent);

/* Leaves them empty and usable. */
void suspend_maps_free(struct suspend_maps *maps);
