/*
 * The bodies of the messages about labels, tags and described code, which both ends of the channel
 * include. They are the same for 32-bit and 64-bit senders. Each text ends with a zero byte.
 */
#pragma once

#include "channel_format.h"

#define API_TEXT_LIMIT 4096
#define API_TAGS_SIZE 1024
#define API_TABLE_LIMIT (UINT32_C(1) << 20)
#define API_EH_FRAME_LIMIT (UINT32_C(1) << 20)

/* Followed by the name, the module and the file. */
struct api_function {
    uint32_t line;
    uint32_t column;
};

/*
 * CHANNEL_NAME_MADE, followed by a function. The event's address is the name's number.
 * CHANNEL_NAME_FREED and CHANNEL_LABELS_JUMPED have only the event.
 */
struct api_name {
    struct channel_code_event event;
    uint64_t tier; /* of enum jitsight_tier */
};

/* CHANNEL_TAGS: all that the event's thread has. It may end after the terminator. */
struct api_tags {
    struct channel_code_event event;
    char text[API_TAGS_SIZE];
};

/* Followed by a function. */
struct api_inline {
    uint32_t caller;
    uint32_t call_line;
};

/*
 * CHANNEL_CODE_DESCRIBED. Followed by its function, the lines as struct jitsight_line, the inlines,
 * the .eh_frame and the bytes. The numbers mean what they do in struct jitsight_code.
 */
struct api_code {
    struct channel_code_event event;
    uint64_t first_address; /* where it was loaded, as the .eh_frame still says */
    uint64_t eh_frame_address;
    uint32_t size;
    uint32_t tier;
    uint32_t flags;
    uint32_t unwind;
    uint32_t frame_size;
    uint32_t word_size;
    uint32_t line_count;
    uint32_t inline_count;
    uint32_t eh_frame_size;
    uint32_t byte_count; /* `size`, or 0 */
};
