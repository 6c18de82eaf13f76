#include "output/drawing.h"

#include "base/text.h"

/* They differ in lightness too, so that they stay apart with any one kind of cone missing. */
const uint32_t drawing_tier_colours[TIER_COUNT] = {
    [TIER_UNKNOWN] = 0xe6e6e6,     [TIER_NATIVE] = 0xa3d0f7,   [TIER_KERNEL] = 0x27508f,
    [TIER_INTERPRETER] = 0xf08a3c, [TIER_BASELINE] = 0xf7e463, [TIER_OPTIMISED] = 0x5cc7a2,
    [TIER_PRECOMPILED] = 0x1b7560, [TIER_JIT] = 0xc9dea0,      [TIER_RUNTIME] = 0x8f97ec,
    [TIER_GC] = 0xa8321a,          [TIER_COMPILER] = 0x7a3a66,
};

void drawing_put_text(FILE *out, const char *text)
{
    AUTO_FREE char *safe = text_printable(text);
    for (const char *at = safe; *at;) {
        uint32_t c;
        size_t length = text_decode_utf8(at, &c);
        if (c == '<' || c == '>' || c == '&')
            fputs(c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;", out);
        else if (c == 0xfffe || c == 0xffff) /* XML has no such characters */
            fputc('?', out);
        else
            fwrite(at, 1, length, out);
        at += MAX(length, 1);
    }
}
