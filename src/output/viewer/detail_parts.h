/*
 * The parts behind the views of code, addresses and sections. None depends on the selection. Each
 * is JSON, whose types are in the file of viewer/data that has its name.
 */
#pragma once

#include "output/viewer/parts.h"

/* "machine/CODE": the instructions and the line table of one piece of code. */
extern const struct viewer_part_kind machine_part;

/*
 * "source/FUNCTION": its lines, and those inlined in it. An exported page has none of these, but
 * "sources", with those of the hottest functions; writing that tells the user which files went in.
 * There is neither if the subject has NULL for source paths.
 */
extern const struct viewer_part_kind source_part;
extern const struct viewer_part_kind sources_part;

/* "placements": where code stood at each time, and its labels. */
extern const struct viewer_part_kind placements_part;

/* "activities": what the runtimes did that is no sample, and the recorder's overhead. */
extern const struct viewer_part_kind activities_part;
