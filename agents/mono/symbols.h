/*
 * Which source line each IL offset came from. We read the .mdb or portable .pdb ourselves: if Mono
 * did, the text of the program's stack traces would change.
 */
#pragma once

#include <mono/metadata/loader.h>

#include "agent.h"
#include "base/cursor.h"

struct source_point {
    uint32_t il_offset;
    uint32_t line; /* 0 in another file than the first point's */
};

/* All zero is a method without symbols. */
struct source_points {
    struct source_point *items; /* by offset; from malloc */
    size_t count;
    size_t capacity;
    uint32_t document; /* the number of the first point's file */
};

/* `file`, unless NULL, gets the path of the first point's file, or "". */
struct source_points source_points_read(MonoMethod *method, char file[AGENT_NAME_SIZE]);

uint32_t source_points_line(const struct source_points *points, uint32_t il_offset);

/* For the readers of the two formats. Each takes a whole file, which may be damaged. */
void source_points_add(struct source_points *points, uint32_t il_offset, uint32_t line,
                       uint32_t document);

#define SYMBOLS_GUID_SIZE 16

/* The assembly's GUID, or NULL if this is no such file. */
const uint8_t *mdb_guid(struct cursor file);
void mdb_read_points(struct cursor file, uint32_t token, struct source_points *points);
void mdb_read_path(struct cursor file, uint32_t document, char path[AGENT_NAME_SIZE]);

/* The GUID by which an assembly refers to it, or NULL if this is no such file. */
const uint8_t *pdb_guid(struct cursor file);
void pdb_read_points(struct cursor file, uint32_t token, struct source_points *points);
void pdb_read_path(struct cursor file, uint32_t document, char path[AGENT_NAME_SIZE]);

static inline struct cursor cursor_from(struct cursor whole, uint64_t offset)
{
    cursor_skip(&whole, offset);
    return whole;
}
