#include "runtime/node/v8_strings.h"

#include "base/utf16.h"

/* The bits of a string's instance type. */
#define FORM_MASK 7
#define FORM_FLAT 0
#define FORM_JOINED 1
#define FORM_EXTERNAL 2
#define FORM_SLICED 3
#define FORM_FORWARDED 5
#define ONE_BYTE 8
#define UNCACHED 16

#define STRING_LENGTH 12
#define STRING_FIRST 16  /* the characters, a first part, a parent, a target or a resource */
#define STRING_SECOND 24 /* a second part, a slice's offset or a resource's characters */

#define TEXT_UNIT_LIMIT 4096
#define PIECE_LIMIT 16384

struct piece {
    uint64_t string;
    uint32_t first;
    uint32_t count;
};

typedef VECTOR(struct piece) pieces;

uint32_t v8_string_length(struct v8_heap *heap, uint64_t string)
{
    return v8_word(heap, string, STRING_LENGTH - sizeof(uint32_t)) >> 32;
}

static bool add_characters(struct v8_heap *heap, uint64_t characters, int type, struct piece piece,
                           v8_units *units)
{
    size_t width = type & ONE_BYTE ? 1 : sizeof(uint16_t);
    vector_reserve(units, units->count + piece.count);
    uint16_t *out = units->items + units->count;
    if (!memory_read(heap->memory, characters + piece.first * width, out, piece.count * width))
        return false;
    for (size_t index = width == 1 ? piece.count : 0; index-- > 0;)
        out[index] = ((const uint8_t *)out)[index];
    units->count += piece.count;
    return v8_type_of(heap, piece.string) == type;
}

static void split(struct v8_heap *heap, struct piece piece, pieces *waiting)
{
    uint64_t left = v8_word(heap, piece.string, STRING_FIRST);
    uint64_t right = v8_word(heap, piece.string, STRING_SECOND);
    uint32_t middle = v8_string_length(heap, left);
    uint32_t in_left = piece.first < middle ? MIN(piece.count, middle - piece.first) : 0;
    if (in_left < piece.count)
        vector_push(waiting,
                    (struct piece){right, piece.first + in_left - middle, piece.count - in_left});
    if (in_left)
        vector_push(waiting, (struct piece){left, piece.first, in_left});
}

static bool read_piece(struct v8_heap *heap, struct piece piece, pieces *waiting, v8_units *units)
{
    int type = v8_type_of(heap, piece.string);
    if (type < 0 || type >= V8_TYPE_LIMIT || heap->layout.kinds[type] != V8_STRING ||
        (uint64_t)piece.first + piece.count > v8_string_length(heap, piece.string))
        return false;
    int32_t offset = 0;
    switch (type & FORM_MASK) {
    case FORM_FLAT:
        return add_characters(heap, piece.string - V8_OBJECT_TAG + STRING_FIRST, type, piece,
                              units);
    case FORM_EXTERNAL:
        return !(type & UNCACHED) &&
               add_characters(heap, v8_word(heap, piece.string, STRING_SECOND), type, piece, units);
    case FORM_JOINED:
        split(heap, piece, waiting);
        return true;
    case FORM_SLICED:
        if (!v8_small_integer(v8_word(heap, piece.string, STRING_SECOND), &offset))
            return false;
        break;
    case FORM_FORWARDED:
        break;
    default:
        return false;
    }
    vector_push(waiting, (struct piece){v8_word(heap, piece.string, STRING_FIRST),
                                        piece.first + offset, piece.count});
    return true;
}

bool v8_string_units(struct v8_heap *heap, uint64_t string, uint32_t first, uint32_t count,
                     v8_units *units)
{
    if (count == 0)
        return v8_kind_of(heap, string) == V8_STRING;
    pieces waiting = {0};
    vector_push(&waiting, (struct piece){string, first, count});
    bool sound = true;
    for (size_t steps = 0; sound && waiting.count; steps++)
        sound = steps < PIECE_LIMIT &&
                read_piece(heap, waiting.items[--waiting.count], &waiting, units);
    vector_free(&waiting);
    return sound;
}

bool v8_string_text(struct v8_heap *heap, uint64_t string, struct buffer *text)
{
    v8_units units = {0};
    uint32_t length = v8_string_length(heap, string);
    bool sound = v8_string_units(heap, string, 0, MIN(length, TEXT_UNIT_LIMIT), &units) &&
                 v8_string_length(heap, string) == length;
    for (size_t at = 0; sound && at < units.count;)
        at += utf16_add_character(text, units.items[at],
                                  at + 1 < units.count ? units.items[at + 1] : 0);
    vector_free(&units);
    return sound;
}
