/* Finds the file behind a mapping, and opens each only once however many processes map it. */
#pragma once

#include "base/interner.h"
#include "target/process.h"
#include "target/procfs.h"

/* All zero is empty. An image lives as long as the table. */
struct images {
    struct interner identities;
    VECTOR(struct image *) all; /* by the number of their identity */
    struct map newest;          /* by device and inode, for files that have gone since */
};

struct mapping images_resolve(struct images *images, struct process *process,
                              const struct raw_mapping *raw);

void images_free(struct images *images);
