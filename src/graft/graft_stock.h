/* What a recording has that imported records must fit: its ids, its event and its times. */
#pragma once

#include "base/map.h"
#include "import/builder.h"

/* All zero is empty. */
struct graft_stock {
    uint64_t start;
    uint64_t date; /* of the start */
    uint64_t end;
    struct event_record event; /* the sampled one; its texts are in `texts` */
    uint64_t last_event;
    uint64_t last_problem;
    struct map processes; /* ids by pid; the latest, after an exec */
    struct map threads;   /* ids, by the pair of the process's id and the tid */
    struct arena texts;
};

struct error *graft_stock_read(const char *recording, struct graft_stock *stock);
void graft_stock_free(struct graft_stock *stock);
