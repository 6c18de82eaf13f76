/* An imported profile as a further segment of a recording, with that one's ids and clock. */
#pragma once

#include "graft/graft_stock.h"
#include "store/pauses.h"
#include "trace/batch.h"

struct graft_scion;

struct graft_scion *graft_scion_new(const struct graft_stock *stock, const struct pauses *pauses);

/* Leaves out what happened while we did not sample, and threads that we did not see. */
struct error *graft_scion_import(struct graft_scion *scion, const char *path);

void graft_scion_note(struct graft_scion *scion, const char *cause, const char *fix);

/* The event for the recording's own samples that it replaces, or NULL if it replaces none. */
const struct event_record *graft_scion_replaced_event(const struct graft_scion *scion);

/* Whether it tells what the thread did at that time. */
bool graft_scion_covers(const struct graft_scion *scion, uint64_t thread, uint64_t time);

struct batch *graft_scion_batch(const struct graft_scion *scion);
void graft_scion_free(struct graft_scion *scion);
