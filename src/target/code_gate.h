/*
 * A file's name and age cannot tell which program wrote it: a pid is reused, an exec keeps it, and
 * JITs append to what they find. Addresses can. The gate holds a file's events back until one names
 * memory that this program has made executable; all from that one on are this program's.
 * All zero is a closed gate.
 */
#pragma once

#include "target/process.h"

struct code_gate {
    bool is_open;
    VECTOR(struct code_event) held;
    size_t examined; /* how many of those fit none of the present mappings */
};

/* Takes the event's reference. */
void code_gate_hold(struct code_gate *gate, const struct code_event *event);

static inline void code_gate_saw_mapping(struct code_gate *gate)
{
    gate->examined = 0;
}

/* Opens the gate if it can. What came before the proof passes too if the file `is_fresh`. */
void code_gate_try(struct code_gate *gate, const struct process *process, bool is_fresh,
                   const struct code_sink *sink);

/* Leaves the gate all zero. */
void code_gate_free(struct code_gate *gate);
