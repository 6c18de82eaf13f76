/* Writes the runtime's two notations for types as C# would. Odd text passes through unchanged. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct label_part {
    const char *start;
    const char *end;
};

struct label_part label_part_of(const char *text);
bool label_part_equals(struct label_part part, const char *text);

/* Reflection's: "List`1+Enumerator[System.Int32]" is "List<int>.Enumerator". */
void csharp_add_type(struct buffer *out, struct label_part type);

/* IL's: "(class [System.Runtime]System.Func`1<int32>,bool)" is "(System.Func<int>, bool)". */
void csharp_add_signature(struct buffer *out, struct label_part signature);
