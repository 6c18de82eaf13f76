/* Just enough of a method's bytecode to tell where a thrown value came from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct throw_site {
    bool is_throw; /* the instruction is `athrow` */
    bool is_of_variable;
    uint16_t store; /* then, the last instruction before it that wrote the variable */
};

struct throw_site bytecodes_throw_site(const uint8_t *bytes, size_t size, size_t position);
