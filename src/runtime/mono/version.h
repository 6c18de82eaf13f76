#pragma once

#include "binary/binary.h"

/* "6.8.0.105"; leaves `version` alone if it cannot be found. */
void mono_read_version(struct binary *binary, char *version, size_t size);
