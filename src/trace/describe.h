/* A record as one line of text: its type, then `field=value` for each field. */
#pragma once

#include "base/buffer.h"
#include "trace/record.h"

/* Appends no newline. Text is quoted, with `\xNN` for every byte that is not safe to show. */
void record_describe(const struct record *record, struct buffer *out);
