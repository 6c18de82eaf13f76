/* A whole made-up JVM: code of each kind, a stack that goes through it, a compiler and counters. */
#pragma once

#include "../unit/runtime/fake_jvm.h"
#include "jvm_description.h"

/* Where things stand, beyond what the fake has. */
enum {
    HEAP = 0x500,
    QUEUE = 0x600,
    CALL_STUB_RETURN = 0x700,
    STATICS = 0x740,
    REGISTERS = 0x800,
    STACK = 0xa00,
    COMPILER_THREAD = 0xc00,
    ALL_COUNTERS = 0x5200,
    STACK_WORDS = 32,
    BLOCK_BYTES = 4 * SLOT,
    BLOCK_COUNT = 7,
    BODY = SLOT / 2,
    CODE_LIMIT = CODE + BLOCK_COUNT * BLOCK_BYTES,
};

enum jvm_form {
    JVM_IS_OLD = 1, /* JDK 8 */
    JVM_HAS_DENSE_SCOPES = 2,
    JVM_HAS_OUTER_TABLES = 4, /* a method's records lie outside its block, as in JDK 25 */
    JVM_FORMS = 8,
};

/* `fake` is fresh from `open_fake`, and `description` all zero. `form` is of enum jvm_form. */
void jvm_scene_furnish(struct fake *fake, uint8_t description[DESCRIPTION_BYTES], unsigned form);

/* The counters grow, and in every second round the compiler takes another task. */
void jvm_scene_advance(struct fake *fake, uint64_t round);
