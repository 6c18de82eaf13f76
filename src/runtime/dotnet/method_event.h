/* What the runtime's events say of one version of a method's code, and of its assembly. */
#pragma once

#include "runtime/dotnet/nettrace.h"

enum code_event_id {
    METHOD_LOAD = 143,
    METHOD_UNLOAD = 144,
    METHOD_JITTING_STARTED = 145,
    MODULE_LOAD = 152,
    MODULE_UNLOAD = 153,
    ASSEMBLY_LOAD = 154,
    ASSEMBLY_UNLOAD = 155,
    ENTRY_POINT_SOUGHT = 159,
};

enum method_flag {
    METHOD_IS_JITTED = 0x8,
    METHOD_IS_HELPER = 0x10, /* a stub, or a block of them */
    METHOD_IS_COLD_PART = 0x10000000,
};

/* All zero is empty. It may be read into again. */
struct method_event {
    uint64_t id;
    uint64_t module;
    uint64_t address;
    uint32_t size;
    uint32_t flags;
    unsigned tier;
    struct buffer type;
    struct buffer name;
    struct buffer signature; /* "instance void  (int32,string)" */
};

/* A load, an unload or a rundown's entry. False if it is cut short. */
bool method_event_read(struct method_event *method, struct cursor in);

/* A search for precompiled code. It has no module or size, and no address if none was found. */
bool method_event_read_entry_point(struct method_event *method, struct cursor in);

/* Of "System.Linq, Version=10.0.0.0, ...", the first part, in `text`. NULL if it is cut short. */
const char *method_event_read_assembly(struct cursor in, struct buffer *text);

void method_event_free(struct method_event *method);
