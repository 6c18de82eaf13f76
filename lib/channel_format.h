/*
 * The layout of the channel from a target to the recorder, which both of its ends include.
 * docs/channel.md tells how it is used. It is the same for 32-bit and 64-bit senders.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

/* "NAME" or "NAME:PATH": the recorder's socket in the abstract namespace, and in the file system.
 */
#define CHANNEL_VARIABLE "JITSIGHT_CHANNEL"
#define CHANNEL_PATH_SEPARATOR ':'

#define CHANNEL_MAGIC UINT64_C(0x31676e697274696a) /* "jitring1" */
#define CHANNEL_CACHE_LINE 64
#define CHANNEL_ALIGNMENT 8

/* The messages follow the header's page, and take a power of two of bytes. */
#define CHANNEL_HEADER_SIZE 4096
#define CHANNEL_CAPACITY_LEAST (UINT32_C(1) << 12)
#define CHANNEL_CAPACITY_MOST (UINT32_C(1) << 26)

/* Positions count bytes since the start, and never wrap. Times are CLOCK_MONOTONIC nanoseconds. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each writer has its cache line. */
struct channel_header {
    uint64_t magic;
    uint64_t start_time;
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t reserved; /* moved by senders */
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t released; /* moved by the recorder */
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t dropped;
    _Atomic uint64_t first_drop_time; /* since the recorder last set it to 0 */
    _Atomic uint64_t last_drop_time;
};

enum channel_type {
    CHANNEL_UNFINISHED = 0, /* still being written */
    CHANNEL_PADDING = 1,    /* fills the end of the ring, or has been read */
    CHANNEL_CODE_LOADED = 2,
    CHANNEL_CODE_MOVED = 3,
    CHANNEL_CODE_UNLOADED = 4,
};

/* Starts every message. A message never wraps, and free space is all zero. */
struct channel_message {
    _Atomic uint32_t size; /* of the whole message: a multiple of CHANNEL_ALIGNMENT */
    _Atomic uint32_t type; /* stored last */
};

enum channel_code_flag {
    CHANNEL_CODE_EXISTING = 1, /* loaded at some time since the thread started, and not moved */
    CHANNEL_CODE_BYTECODE = 2,
    CHANNEL_CODE_LINGERS = 4,  /* of a move: stacks may still hold the old address */
    CHANNEL_CODE_REPEATED = 8, /* of a load: told again after a drop, and no new compilation */
};

/* The body of all three code messages starts so. */
struct channel_code_event {
    uint64_t time;
    uint64_t address;
    uint32_t tid;
    uint32_t flags;
};

/* Followed by the lines, the label without a terminator, and the bytes. */
struct channel_code_loaded {
    struct channel_code_event event;
    uint32_t size;
    uint32_t line_count;
    uint32_t label_length;
    uint32_t byte_count; /* `size`, or 0 */
};

/* From `offset` up to the next entry's, which is no less. Line 0 is unknown. */
struct channel_line {
    uint32_t offset;
    uint32_t line;
};

struct channel_code_moved {
    struct channel_code_event event;
    uint64_t destination;
};

struct channel_code_unloaded {
    struct channel_code_event event;
    uint64_t size;
};
