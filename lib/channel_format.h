/*
 * The layout of the channel from a target to the recorder, which both of its ends include.
 * docs/channel.md tells how it is used. It is the same for 32-bit and 64-bit senders.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#include "activity_kind.h"

/* "NAME" or "NAME:PATH": the recorder's socket in the abstract namespace, and in the file system.
 */
#define CHANNEL_VARIABLE "JITSIGHT_CHANNEL"
#define CHANNEL_PATH_SEPARATOR ':'
#define CHANNEL_NAME_PREFIX "jitsight-"

/* Set for a recorder that its target has started. */
#define CHANNEL_OWN_VARIABLE "JITSIGHT_OWN_RECORDER"

#define CHANNEL_MAGIC UINT64_C(0x31676e697274696a) /* "jitring1" */
#define CHANNEL_CACHE_LINE 64
#define CHANNEL_ALIGNMENT 8

/* The messages follow the header's page, and take a power of two of bytes. */
#define CHANNEL_HEADER_SIZE 4096
#define CHANNEL_CAPACITY_LEAST (UINT32_C(1) << 12)
#define CHANNEL_CAPACITY_MOST (UINT32_C(1) << 26)

/* A process has rings of each kind, so that no kind of message can crowd out another. */
enum channel_kind {
    CHANNEL_FOR_CODE = 0,
    CHANNEL_FOR_CONTROL = 1, /* events that are few, and that must not be lost */
    CHANNEL_FOR_EVENTS = 2,
    CHANNEL_FOR_ACTIVITY = 3, /* an agent's events, whose sender may wait for room */
};

/* Each counts up. The recorder moves the first; the agent the others, as it starts and ends. */
struct channel_wish {
    _Atomic uint32_t wished;
    _Atomic uint32_t taken;
    _Atomic uint32_t granted;
};

/* Positions count bytes since the start, and never wrap. Times are CLOCK_MONOTONIC nanoseconds. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each writer has its cache line. */
struct channel_header {
    uint64_t magic;
    uint64_t start_time;
    uint64_t invitation; /* the sender's own */
    uint32_t kind;
    _Atomic uint32_t closed;                               /* the recorder has gone */
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t reserved; /* moved by senders */
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t released; /* moved by the recorder */
    _Atomic uint64_t heeded;      /* the same, once it has also acted on the messages */
    _Atomic uint32_t save_failed; /* the last that was heeded */
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t dropped;
    _Atomic uint64_t first_drop_time; /* since the recorder last set it to 0 */
    _Atomic uint64_t last_drop_time;
    /* The rest is only for CHANNEL_FOR_ACTIVITY. */
    _Atomic uint64_t stalled_at;   /* 1 + `released`, when a sender last gave up waiting */
    _Atomic uint32_t heard_wishes; /* a bit for each that the agent listens for */
    _Atomic uint32_t bell;         /* a futex, which the recorder moves and wakes */
    struct channel_wish wishes[WISH_COUNT];
};

/*
 * Types below CHANNEL_FIRST_EVENT tell of code, and src/jit/channel_message.c reads them. The
 * others are events, whose handlers are listed in src/record/event_handlers.c.
 */
enum channel_type {
    CHANNEL_UNFINISHED = 0, /* still being written */
    CHANNEL_PADDING = 1,    /* fills the end of the ring, or has been read */
    CHANNEL_CODE_LOADED = 2,
    CHANNEL_CODE_MOVED = 3,
    CHANNEL_CODE_UNLOADED = 4,
    CHANNEL_CODE_DESCRIBED = 5, /* api_format.h has the bodies of these five */
    CHANNEL_NAME_MADE = 6,
    CHANNEL_NAME_FREED = 7,
    CHANNEL_LABELS_JUMPED = 8,
    CHANNEL_TAGS = 9,

    CHANNEL_FIRST_EVENT = 64,
    CHANNEL_MARKER = CHANNEL_FIRST_EVENT,
    CHANNEL_COUNTER = 65,
    CHANNEL_THREAD_NAME = 66,
    CHANNEL_ORDER = 67,
    CHANNEL_ACTIVITY = 68, /* activity_format.h has the fields of these five */
    CHANNEL_COVERAGE = 69,
    CHANNEL_FUNCTION = 70,
    CHANNEL_PATH = 71,
    CHANNEL_NOTE = 72,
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

/* The body of every event starts so. Its stack follows, if it has one, and then its own fields. */
struct channel_event {
    uint64_t time;
    uint32_t tid;        /* in the sender's own pid namespace */
    uint32_t stack_size; /* of a channel_stack with its bytes, or 0 */
};

#define CHANNEL_REGISTER_COUNT 17
#define CHANNEL_STACK_LIMIT 32768
#define CHANNEL_NAME_LIMIT 255
#define CHANNEL_TEXT_LIMIT 4095

/* Followed by the bytes from the stack pointer up. */
struct channel_stack {
    uint64_t registers[CHANNEL_REGISTER_COUNT]; /* in DWARF's order for x86-64 */
    uint32_t known;                             /* a bit for each */
    uint32_t word_size;
    uint64_t caller; /* a return address: the frames inside its function's are the sender's own */
};

/* Followed by the name, the category, the text and the tags, each with a terminator. */
struct channel_marker {
    uint64_t duration; /* up to the event's time */
};

/* Followed by the name and the unit, each with a terminator. */
struct channel_counter {
    int64_t value;
};

enum channel_action {
    CHANNEL_START,
    CHANNEL_STOP,
    CHANNEL_CLEAR,
    CHANNEL_SAVE,
};

/* Followed by a path, which may be empty, and its terminator. */
struct channel_order {
    uint32_t action;
};

/* An ELF note leads to the anchor: its content is the 32-bit distance from itself to there. */
#define CHANNEL_NOTE_SECTION ".note.jitsight"
#define CHANNEL_NOTE_OWNER "jitsight"
#define CHANNEL_NOTE_TYPE 1

#define CHANNEL_ANCHOR_MAGIC UINT64_C(0x31636e616974696a) /* "jitianc1" */
#define CHANNEL_RECORDER_SIZE 256
#define CHANNEL_SHELF_COUNT 2048
#define CHANNEL_SHELF_SLOTS 2048

/* Where a recorder that comes later says who it is, and finds what it has missed. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each writer has its cache line. */
struct channel_anchor {
    alignas(CHANNEL_ALIGNMENT) _Atomic uint64_t magic; /* stored once the rest is ready */
    _Atomic uint32_t invitation;                       /* grows when `recorder` has changed */
    _Atomic uint32_t active; /* set by a recorder, and cleared by a sender that finds it gone */
    char recorder[CHANNEL_RECORDER_SIZE];                      /* as in CHANNEL_VARIABLE */
    alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t kept_version; /* grows as slots change */
    _Atomic uint64_t slot_count;
    _Atomic uint64_t shelves[CHANNEL_SHELF_COUNT]; /* the addresses of arrays of slots */
};

/* A message that the process keeps. It is as read if `version` is the same before and after. */
struct channel_slot {
    alignas(CHANNEL_ALIGNMENT) _Atomic uint64_t version; /* 0 while there is none */
    uint64_t address;                                    /* of its body */
    uint32_t size;
    uint32_t type;
    _Atomic uint64_t next_free; /* the sender's own */
};
