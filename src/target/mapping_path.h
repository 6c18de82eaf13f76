/* How the kernel spells the path of a mapping. */
#pragma once

#include <stdbool.h>

/* Undoes the one escape of /proc/PID/maps, that of a line end, in place. */
void mapping_path_unescape(char *path);

/* From malloc. */
char *mapping_path_without_deletion(const char *path);

/* JITs map their code from such files, which hold nothing that could be read. */
bool mapping_path_is_shared_memory(const char *path);
