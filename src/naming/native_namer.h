/* Writes the records that name addresses in binaries and in the kernel. This can be slow. */
#pragma once

#include "naming/catalog.h"
#include "naming/source_keeper.h"
#include "naming/tail_calls.h"
#include "target/process.h"

/* A label's place among the functions that are inlined in a frame is that of its push, its site. */
#define NATIVE_SITE_UNKNOWN UINT64_MAX

/* The functions of a frame between two labels. A site of 0 stands for the frame's own end. */
struct native_part {
    uint64_t from_site;
    uint64_t until_site;
};

struct native_request {
    uint64_t address;
    const struct image *image;     /* with a binary; NULL for the kernel */
    const struct runtime *runtime; /* whose code the binary is, or NULL */
    uint32_t location;             /* to define; 0 if that was asked for before */
    uint32_t samples;              /* that were here, and count towards keeping the code */
    struct native_part part;
};

struct native_namer;

struct native_namer *native_namer_new(struct catalog *catalog, struct source_keeper *sources);
void native_namer_serve(struct native_namer *namer, const struct native_request *request);
void native_namer_restore_tail_calls(struct native_namer *namer, struct neighbours pair);
void native_namer_begin_segment(struct native_namer *namer);
void native_namer_free(struct native_namer *namer);
