#include "output/drawing.h"

#include "base/text.h"

/* They differ in lightness too, so that they stay apart with any one kind of cone missing. */
const uint32_t drawing_tier_colours[TIER_COUNT] = {
    [TIER_UNKNOWN] = 0xededea,     [TIER_NATIVE] = 0xb0deff,   [TIER_KERNEL] = 0x2b4299,
    [TIER_INTERPRETER] = 0xe28535, [TIER_BASELINE] = 0xffd34d, [TIER_OPTIMISED] = 0x49c0ac,
    [TIER_PRECOMPILED] = 0x138157, [TIER_JIT] = 0xb3c88a,      [TIER_RUNTIME] = 0x808afc,
    [TIER_GC] = 0xa31c04,          [TIER_COMPILER] = 0x733d67,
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
