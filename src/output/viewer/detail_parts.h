/*
 * The parts behind the views of code, addresses and sections. None depends on the selection. Each
 * is JSON, whose types are in the file of viewer/data that has its name.
 */
#pragma once

#include "output/viewer/parts.h"

/* "machine/CODE": the instructions and the line table of one piece of code. */
void machine_part_list(const struct viewer_subject *subject, struct viewer_keys *keys);
bool machine_part_write(const struct viewer_subject *subject, uint32_t code, FILE *out);

/*
 * "source/FUNCTION": its lines, and those inlined in it. An exported page has none of these, but
 * "sources", with those of the hottest functions; writing that tells the user which files went in.
 */
void source_part_list(const struct viewer_subject *subject, struct viewer_keys *keys);
bool source_part_write(const struct viewer_subject *subject, uint32_t function, FILE *out);
bool sources_part_write(const struct viewer_subject *subject, uint32_t key, FILE *out);

/* "placements": where code stood at each time, and its labels. */
bool placements_part_write(const struct viewer_subject *subject, uint32_t key, FILE *out);

/* "activities": what the runtimes did that is no sample, and the recorder's overhead. */
bool activities_part_write(const struct viewer_subject *subject, uint32_t key, FILE *out);
