/*
 * Erlang code runs on its process's own stack, in which every word is tagged: those that end in two
 * zero bits are return addresses. For C, it switches to the scheduler's stack.
 */
#pragma once

#include "runtime/erlang/process_stack.h"
#include "runtime/erlang/scheduler.h"

struct erlang_stepper {
    struct erlang_schedulers schedulers;
    struct erlang_process_stacks process_stacks;
    bool has_captures;
    struct map frames; /* what is known of addresses; to be emptied when code is loaded */
    struct code *process_root;
};

void erlang_stepper_init(struct erlang_stepper *stepper);
enum step erlang_step(struct erlang_stepper *stepper, struct walk *walk, const struct place *place);
void erlang_stepper_free(struct erlang_stepper *stepper);
