/* The six characters by which JavaScriptCore tells functions of one name apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define JSC_HASH_LENGTH 6

/* Of a function's source in UTF-8, which is used up. */
uint32_t jsc_source_hash(struct buffer *source, bool is_constructor);

void jsc_source_hash_spell(uint32_t hash, char text[JSC_HASH_LENGTH + 1]);
