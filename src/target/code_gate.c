#include "target/code_gate.h"

#include <string.h>

#define HELD_LIMIT 32768

static void drop_oldest(struct code_gate *gate, size_t count)
{
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        code_release(gate->held.items[i].code);
    gate->held.count -= count;
    memmove(gate->held.items, gate->held.items + count,
            gate->held.count * sizeof *gate->held.items);
    gate->examined = 0;
}

void code_gate_hold(struct code_gate *gate, const struct code_event *event)
{
    vector_push(&gate->held, *event);
}

/* A binary may stand at the same address in every run, so in an older file it proves nothing. */
static bool is_proof(const struct code_event *event, const struct process *process, bool is_fresh)
{
    const struct range *range = range_map_find(&process->mappings, event->address);
    const struct mapping *mapping = range ? range->value : NULL;
    return mapping && (is_fresh || !mapping->image->binary);
}

void code_gate_try(struct code_gate *gate, const struct process *process, bool is_fresh,
                   const struct code_sink *sink)
{
    while (gate->examined < gate->held.count &&
           !is_proof(&gate->held.items[gate->examined], process, is_fresh))
        gate->examined++;
    if (gate->examined == gate->held.count) {
        if (gate->held.count > HELD_LIMIT)
            drop_oldest(gate, gate->held.count - HELD_LIMIT / 2);
        return;
    }
    if (!is_fresh)
        drop_oldest(gate, gate->examined);
    vector_each (event, &gate->held)
        sink->take(sink->context, event);
    vector_free(&gate->held);
    *gate = (struct code_gate){.is_open = true};
}

void code_gate_free(struct code_gate *gate)
{
    drop_oldest(gate, gate->held.count);
    vector_free(&gate->held);
    *gate = (struct code_gate){0};
}
