/* What names and code share: the caller's structs, of any version, and their functions as bytes. */
#pragma once

#include <stdbool.h>

#include "api_format.h"
#include "jitsight.h"

/*
 * Copies a struct that starts with its size. What an older caller's lacks is zero, and what a newer
 * one's adds is left out. NULL gives all zero.
 */
void described_copy(void *ours, size_t size, const void *theirs);

/* 0 for one without a name. */
size_t described_function_size(const struct jitsight_function *function);

/* Returns the end of what it wrote. */
char *described_function_write(char *at, const struct jitsight_function *function);

/* Sends a message about code, if there is a recorder. */
void described_send(enum channel_type type, const void *body, size_t size);
