/* The rules of those runtimes that need only a piece of code with its label, and a stack. */
#pragma once

#include "runtime/erlang/step.h"
#include "runtime/jsc/step.h"

struct runtime_steps {
    struct jsc_stepper jsc;
    struct erlang_stepper erlang;
    struct image jsc_image;
};

/* Makes the code that of a runtime, and of a kind, which `choice` picks. */
void runtime_steps_init(struct runtime_steps *steps, struct code *code, size_t choice);

/* A walk's `step`, whose context is the steps. */
enum step runtime_steps_take(void *context, struct walk *walk, const struct place *place);

void runtime_steps_free(struct runtime_steps *steps);
