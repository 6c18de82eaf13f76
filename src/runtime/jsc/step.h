/*
 * Every tier links its frames by rbp, the interpreter too. Stubs do not: while one runs, rbp is
 * still that of the function which it serves.
 */
#pragma once

#include "runtime/jsc/interpreted.h"
#include "unwind/walk.h"

struct jsc_stepper {
    const struct image *image;
    struct jsc_interpreted functions;
    struct code *interpreted;
    struct code *unknown_function;
    struct code *glue;
};

void jsc_stepper_init(struct jsc_stepper *stepper, const struct image *image);
enum step jsc_step(struct jsc_stepper *stepper, struct walk *walk, const struct place *place);
void jsc_stepper_free(struct jsc_stepper *stepper);
