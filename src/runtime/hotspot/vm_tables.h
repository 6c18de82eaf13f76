/*
 * The JVM's description of itself: the `gHotSpotVM*` tables, which it exports for its own debugger.
 * Offsets differ from build to build, and widths change under unchanged names, so both come from
 * here.
 */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "runtime/hotspot/remote.h"
#include "target/process.h"

struct vm_field {
    uint64_t offset; /* for a static field, its address */
    uint8_t width;   /* in bytes; 0 unless it is a number or a pointer */
    bool present;
};

/* All zero is empty. */
struct vm_tables {
    struct interner names;
    VECTOR(struct vm_field) entries; /* by the number of their name */
};

/* They are whole only after the library's constructors have run. */
struct error *vm_tables_read(struct vm_tables *tables, struct remote *remote,
                             const struct mapping *library);

/* `names` is "Type::_field", or several such with `|` between them, of which the first found
 * counts. */
struct vm_field vm_tables_field(const struct vm_tables *tables, const char *names);

/* 0 if the type is unknown. */
uint64_t vm_tables_size(const struct vm_tables *tables, const char *type);

/* `names` as for a field. */
bool vm_tables_constant(const struct vm_tables *tables, const char *names, int64_t *value);

void vm_tables_free(struct vm_tables *tables);

/* The field of the object at `base`; for a static one, `base` is 0. 0 if absent or unreadable. */
static inline uint64_t vm_field_read(struct remote *remote, uint64_t base, struct vm_field field)
{
    return field.present ? remote_number(remote, base + field.offset, field.width) : 0;
}

int64_t vm_field_read_signed(struct remote *remote, uint64_t base, struct vm_field field);
