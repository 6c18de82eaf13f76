/* Goes through the instructions of a piece of x86 code, and finds where it calls or jumps out. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>

#include "trace/record.h"

struct code_reader {
    /* Of the instruction that was read last. */
    uint32_t offset;
    uint32_t end;
    uint64_t target; /* the address that it calls, or jumps to outside the code; or 0 */

    struct byte_span code;
    uint64_t address;
    ZydisDecoder decoder;
    ZydisRegister loaded; /* with `constant`, by the instruction that was read last */
    uint64_t constant;
};

void code_reader_init(struct code_reader *reader, struct byte_span code, uint64_t address,
                      unsigned word_size);

/* False at the end. A byte that starts no instruction counts as one. */
bool code_reader_next(struct code_reader *reader);
