#include "base/cursor.h"

int64_t cursor_signed_varint(struct cursor *in)
{
    size_t before = in->left;
    uint64_t value = cursor_varint(in);
    size_t bits = (before - in->left) * 7;
    if (!in->failed && bits > 0 && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

const char *cursor_text(struct cursor *in)
{
    const uint8_t *end = in->left ? memchr(in->at, 0, in->left) : NULL;
    if (!end) {
        cursor_fail(in);
        return "";
    }
    return (const char *)cursor_bytes(in, end - in->at + 1);
}

struct error *cursor_check(const struct cursor *in, const char *what)
{
    return in->failed ? error_new("%s is cut short", what) : NULL;
}
