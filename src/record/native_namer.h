/* Writes the records that name addresses in binaries and in the kernel. This can be slow. */
#pragma once

#include "record/catalog.h"
#include "target/process.h"

struct native_request {
    uint64_t address;
    const struct image *image;     /* with a binary; NULL for the kernel */
    const struct runtime *runtime; /* whose code the binary is, or NULL */
    uint32_t location;             /* to define; 0 if that was asked for before */
    bool with_bytes;               /* a sample was here, which counts towards keeping the code */
};

struct native_namer;

struct native_namer *native_namer_new(struct catalog *catalog);
void native_namer_serve(struct native_namer *namer, const struct native_request *request);
void native_namer_begin_segment(struct native_namer *namer);
void native_namer_free(struct native_namer *namer);
