/* The events in one buffer of a log, with their differences turned into whole values. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

/* Each names the fields that it sets. */
enum mlpd_kind {
    MLPD_OTHER,            /* of no use to us */
    MLPD_ALLOC,            /* pointer: the vtable; object; size; items: the backtrace */
    MLPD_THROW,            /* object; items: the backtrace */
    MLPD_MONITOR,          /* code; object; items: the backtrace */
    MLPD_GC,               /* code; size: the generation */
    MLPD_RESIZE,           /* size */
    MLPD_MOVES,            /* items: pairs of old and new objects */
    MLPD_SYNC,             /* code. All threads' earlier events are before this in the file. */
    MLPD_CLASS,            /* pointer; owner: the image; name */
    MLPD_VTABLE,           /* pointer; owner: the class; code: the domain */
    MLPD_IMAGE,            /* pointer; name */
    MLPD_IMAGE_END,        /* pointer */
    MLPD_DOMAIN_END,       /* pointer: its number */
    MLPD_THREAD_NAME,      /* pointer; name */
    MLPD_THREAD_END,       /* pointer */
    MLPD_METHOD,           /* pointer; address and size, of its code; name */
    MLPD_ENTER,            /* pointer */
    MLPD_LEAVE,            /* pointer */
    MLPD_CODE_BUFFER,      /* code; address; size */
    MLPD_SYMBOL,           /* address; name */
    MLPD_SAMPLE,           /* owner: the thread; address; items: the backtrace */
    MLPD_SHOT_START,       /* nothing */
    MLPD_SHOT_OBJECT,      /* pointer: the vtable; object; size; items: what it refers to */
    MLPD_SHOT_ROOTS,       /* items: pairs of an address and an object */
    MLPD_SHOT_END,         /* nothing */
    MLPD_ROOT_RANGE,       /* address; size; code: its source; owner: its key */
    MLPD_ROOT_RANGE_END,   /* address */
    MLPD_COUNTER_NAMES,    /* counters, without values */
    MLPD_COUNTER_READINGS, /* counters: index, type and value */
};

enum mlpd_counter_type {
    COUNTER_INT,
    COUNTER_UINT,
    COUNTER_WORD,
    COUNTER_LONG,
    COUNTER_ULONG,
    COUNTER_DOUBLE,
    COUNTER_STRING,
    COUNTER_MICROSECONDS,
};

struct mlpd_counter {
    uint64_t index;
    uint64_t type;
    uint64_t unit;
    uint64_t value;       /* a double's bits, or a whole number */
    const char *category; /* only for a performance counter */
    const char *name;
};

/* Its texts are the buffer's. Backtraces start with the outermost method. */
struct mlpd_event {
    enum mlpd_kind kind;
    uint64_t time;
    uint64_t thread;
    uint64_t pointer;
    uint64_t owner;
    uint64_t object;
    uint64_t address;
    uint64_t size;
    uint64_t code;
    const char *name;
    bool has_backtrace;
    VECTOR(uint64_t) items;
    VECTOR(struct mlpd_counter) counters;
};

/* Some of one thread's events, and what their differences are from. */
struct mlpd_buffer {
    struct cursor in;
    uint64_t time;
    uint64_t pointer_base;
    uint64_t object_base;
    uint64_t thread;
    uint64_t method;
};

/* False for an unknown type. An event that is cut short fails the buffer's cursor instead. */
bool mlpd_event_read(struct mlpd_buffer *buffer, struct mlpd_event *event);

void mlpd_event_free(struct mlpd_event *event);
