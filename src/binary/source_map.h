/* From an address to functions, files and lines, by DWARF. */
#pragma once

#include "binary/call_sites.h"
#include "binary/debug_file.h"
#include "binary/names.h"
#include "binary/symbol_index.h"

struct source_map;

/* `symbols` gives functions their better-known names, and must outlive the map. */
struct error *source_map_open(const struct located_file *file, const struct symbol_index *symbols,
                              struct source_map **map);

/*
 * Replaces the scopes of `name`, which has at most one, from its symbol. Where DWARF has only
 * lines, as for assembly code, that one gains them. The strings last as long as the map.
 */
void source_map_find(struct source_map *map, uint64_t address, struct native_name *name);

struct call_sites *source_map_call_sites(struct source_map *map);

/* By what was read so far. */
bool source_map_is_damaged(const struct source_map *map);

void source_map_close(struct source_map *map);
