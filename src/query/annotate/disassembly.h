/*
 * x86 instructions from the bytes of a recording. They differ in length, an excerpt may start in
 * the middle of one, and JITs put data among them. So decoding follows the flow of control from
 * where instructions are known to start. What lies between is a guess, and is marked as one.
 */
#pragma once

#include "profile/profile.h"

enum syntax {
    SYNTAX_INTEL,
    SYNTAX_ATT,
};

enum jump_kind {
    JUMP_NONE,
    JUMP_WITHIN, /* to `jump_offset` */
    JUMP_OUT,    /* out of the code, or to where a register or memory says */
    JUMP_CALL,
};

struct decoded_instruction {
    uint32_t offset;
    uint32_t length;
    const uint8_t *bytes;
    const char *text;   /* with the target's name or offset in place of its address */
    const char *target; /* the name of what it calls or jumps to, or NULL */
    enum jump_kind jump;
    uint32_t jump_offset;
    bool is_jump_target;
    bool is_guess;
};

struct disassembly_request {
    const struct profile *profile;
    uint32_t code;
    enum syntax syntax;
    const struct map *sampled; /* the offsets of frames, which may confirm a guess */
};

/* All zero is empty. */
struct disassembly {
    VECTOR(struct decoded_instruction) instructions; /* in order, with gaps where none is known */
    struct arena texts;
};

bool disassembly_knows_machine(uint32_t machine);

void disassembly_make(const struct disassembly_request *request, struct disassembly *disassembly);
void disassembly_free(struct disassembly *disassembly);
