/* The tables in which a made-up JVM describes itself, in a memory of their own. */
#pragma once

#include "binary/binary.h"

#define DESCRIPTION UINT64_C(0x10000) /* its address */
#define DESCRIPTION_BYTES 0x3000

/* The name is "TYPE::FIELD", "sizeof TYPE" or "value CONSTANT". */
struct described {
    const char *name;
    uint64_t value;
};

/* Each field is a word. `bytes` are all zero before. */
void jvm_describe(uint8_t bytes[DESCRIPTION_BYTES], const struct described *rows, size_t count);

/* Its exports lead to the tables, if its bias is DESCRIPTION. */
struct binary *jvm_make_library(void);
