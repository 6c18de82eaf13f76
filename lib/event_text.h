/* The texts of an event: each is cut to a limit, and gets a terminator. */
#pragma once

#include <string.h>

#include "channel_format.h"

struct event_text {
    const char *bytes;
    size_t length;
};

/* NULL is the empty text. No UTF-8 character is cut in two. */
static inline struct event_text event_text_of(const char *text, size_t limit)
{
    size_t length = text ? strnlen(text, limit) : 0;
    if (length == limit) {
        while (length && (text[length] & 0xc0) == 0x80)
            length--;
    }
    return (struct event_text){text, length};
}

/* Returns the place after it. */
static inline char *event_text_put(char *at, struct event_text text)
{
    if (text.length)
        memcpy(at, text.bytes, text.length);
    at[text.length] = '\0';
    return at + text.length + 1;
}
