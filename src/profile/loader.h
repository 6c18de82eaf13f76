/*
 * Adds the records of one recording to a profile. Nothing in them is trusted: an id that was never
 * defined gets a stand-in that says so, and never another thing's name.
 */
#pragma once

#include "profile/profile.h"
#include "trace/reader.h"

struct loader;

struct loader *loader_new(struct profile *profile);
struct error *loader_add(struct loader *loader, const struct record *record);

/* After the last record. What is wrong with the file becomes a note of the profile. */
struct error *loader_finish(struct loader *loader, const struct trace_health *health);

void loader_free(struct loader *loader);
