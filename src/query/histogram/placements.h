/* Where code stood in a process at a time: JIT code moves, and libraries are loaded anew. */
#pragma once

#include "profile/profile.h"

struct placements {
    const struct profile *profile;
    VECTOR(struct placement) all; /* by what is placed, and then by time */
    bool *has_mappings;           /* by process */
};

/* What to add to an offset or a file's address, to get the process's. */
struct shift {
    uint64_t distance;
    bool is_known;
    bool varies; /* it may be another at another time */
};

void placements_make(const struct profile *profile, struct placements *placements);
void placements_free(struct placements *placements);

/* For offsets into JIT code. Always known. */
struct shift placements_of_code(const struct placements *placements, uint32_t code, uint64_t time);

/* For `address` in a module's file. `module` is a text of the profile. */
struct shift placements_of_module(const struct placements *placements, uint32_t process,
                                  const char *module, uint64_t address, uint64_t time);
