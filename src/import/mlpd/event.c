#include "import/mlpd/event.h"

/* An event's first byte: its type below, and its subtype above. */
enum tag {
    TAG_ALLOC = 0x00,
    TAG_ALLOC_TRACED = 0x10,
    TAG_GC = 0x11,
    TAG_RESIZE = 0x21,
    TAG_MOVES = 0x31,
    TAG_HANDLE = 0x41,
    TAG_HANDLE_END = 0x51,
    TAG_HANDLE_TRACED = 0x61,
    TAG_HANDLE_END_TRACED = 0x71,
    TAG_FINALIZING = 0x81,
    TAG_FINALIZED = 0x91,
    TAG_FINALIZING_OBJECT = 0xa1,
    TAG_FINALIZED_OBJECT = 0xb1,
    TAG_NAME = 0x02,
    TAG_LOAD = 0x22,
    TAG_UNLOAD = 0x42,
    TAG_LEAVE = 0x13,
    TAG_ENTER = 0x23,
    TAG_LEAVE_BY_THROW = 0x33,
    TAG_METHOD = 0x43,
    TAG_THROW = 0x04,
    TAG_CLAUSE = 0x14,
    TAG_THROW_TRACED = 0x84,
    TAG_MONITOR = 0x05,
    TAG_MONITOR_TRACED = 0x85,
    TAG_SHOT_START = 0x06,
    TAG_SHOT_END = 0x16,
    TAG_SHOT_OBJECT = 0x26,
    TAG_SHOT_ROOTS = 0x36,
    TAG_ROOT_RANGE = 0x46,
    TAG_ROOT_RANGE_END = 0x56,
    TAG_SAMPLE = 0x07,
    TAG_SYMBOL = 0x17,
    TAG_COUNTER_NAMES = 0x37,
    TAG_COUNTER_READINGS = 0x47,
    TAG_CODE_BUFFER = 0x18,
    TAG_SYNC = 0x0a,
    TAG_AOT_ID = 0x1a,
};

enum metadata {
    CLASS = 1,
    IMAGE,
    ASSEMBLY,
    DOMAIN,
    THREAD,
    CONTEXT,
    VTABLE
};

#define TYPE_MASK 0x0f
#define TYPE_GC 1
#define TYPE_METADATA 2
#define TYPE_HEAP 6
#define TYPE_SAMPLE 7
#define NAMED_CODE_BUFFER 5
#define PERFORMANCE_COUNTERS (1 << 15)

static uint64_t read_pointer(struct mlpd_buffer *buffer)
{
    return buffer->pointer_base + cursor_signed_varint(&buffer->in);
}

/* Objects are known by their addresses over 8. */
static uint64_t read_object(struct mlpd_buffer *buffer)
{
    return buffer->object_base + cursor_signed_varint(&buffer->in);
}

static uint64_t read_method(struct mlpd_buffer *buffer)
{
    return buffer->method += cursor_signed_varint(&buffer->in);
}

/* Of items that take a byte or more. */
static uint64_t read_count(struct cursor *in)
{
    uint64_t count = cursor_varint(in);
    if (count > in->left)
        cursor_fail(in);
    return in->failed ? 0 : count;
}

static void read_backtrace(struct mlpd_buffer *buffer, struct mlpd_event *event, bool is_there)
{
    event->has_backtrace = is_there;
    for (uint64_t left = is_there ? read_count(&buffer->in) : 0; left; left--)
        vector_push(&event->items, read_method(buffer));
}

static void skip_handle(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    cursor_varint(&buffer->in);
    cursor_varint(&buffer->in);
    if (tag == TAG_HANDLE || tag == TAG_HANDLE_TRACED)
        read_object(buffer);
    read_backtrace(buffer, event, tag == TAG_HANDLE_TRACED || tag == TAG_HANDLE_END_TRACED);
}

static bool read_gc(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    switch (tag) {
    case TAG_GC:
        event->kind = MLPD_GC;
        event->code = cursor_u8(&buffer->in);
        event->size = cursor_u8(&buffer->in);
        return true;
    case TAG_RESIZE:
        event->kind = MLPD_RESIZE;
        event->size = cursor_varint(&buffer->in);
        return true;
    case TAG_MOVES:
        event->kind = MLPD_MOVES;
        for (uint64_t left = read_count(&buffer->in); left; left--)
            vector_push(&event->items, read_object(buffer));
        return true;
    case TAG_HANDLE:
    case TAG_HANDLE_END:
    case TAG_HANDLE_TRACED:
    case TAG_HANDLE_END_TRACED:
        skip_handle(buffer, tag, event);
        return true;
    case TAG_FINALIZING_OBJECT:
    case TAG_FINALIZED_OBJECT:
        read_object(buffer);
        return true;
    default:
        return tag == TAG_FINALIZING || tag == TAG_FINALIZED;
    }
}

static bool read_metadata(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    struct cursor *in = &buffer->in;
    uint8_t what = cursor_u8(in);
    event->pointer = read_pointer(buffer);
    if (what == VTABLE)
        event->code = read_pointer(buffer);
    if (what == CLASS || what == ASSEMBLY || what == CONTEXT || what == VTABLE)
        event->owner = read_pointer(buffer);
    if (what == CLASS || what == IMAGE || what == ASSEMBLY || tag == TAG_NAME)
        event->name = cursor_text(in);
    if (what == IMAGE && tag == TAG_LOAD)
        cursor_text(in); /* its GUID */

    static const struct {
        enum mlpd_kind named, loaded, unloaded;
    } kinds[VTABLE + 1] = {
        [CLASS] = {.loaded = MLPD_CLASS},
        [IMAGE] = {.loaded = MLPD_IMAGE, .unloaded = MLPD_IMAGE_END},
        [DOMAIN] = {.unloaded = MLPD_DOMAIN_END},
        [THREAD] = {.named = MLPD_THREAD_NAME, .unloaded = MLPD_THREAD_END},
        [VTABLE] = {.loaded = MLPD_VTABLE},
    };
    if (what < CLASS || what > VTABLE)
        return false;
    if (tag == TAG_NAME)
        event->kind = kinds[what].named;
    else
        event->kind = tag == TAG_LOAD ? kinds[what].loaded : kinds[what].unloaded;
    return tag == TAG_NAME || tag == TAG_LOAD || tag == TAG_UNLOAD;
}

static void read_shot_object(struct mlpd_buffer *buffer, struct mlpd_event *event)
{
    event->object = read_object(buffer);
    event->pointer = read_pointer(buffer);
    event->size = cursor_varint(&buffer->in);
    cursor_u8(&buffer->in); /* its generation */
    for (uint64_t left = read_count(&buffer->in); left; left--) {
        cursor_varint(&buffer->in); /* the field's offset */
        vector_push(&event->items, read_object(buffer));
    }
}

static bool read_heap(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    switch (tag) {
    case TAG_SHOT_OBJECT:
        event->kind = MLPD_SHOT_OBJECT;
        read_shot_object(buffer, event);
        return true;
    case TAG_SHOT_ROOTS:
        event->kind = MLPD_SHOT_ROOTS;
        for (uint64_t left = read_count(&buffer->in); left; left--) {
            vector_push(&event->items, read_pointer(buffer));
            vector_push(&event->items, read_object(buffer));
        }
        return true;
    case TAG_ROOT_RANGE:
        event->kind = MLPD_ROOT_RANGE;
        event->address = read_pointer(buffer);
        event->size = cursor_varint(&buffer->in);
        event->code = cursor_u8(&buffer->in);
        event->owner = read_pointer(buffer);
        cursor_text(&buffer->in);
        return true;
    case TAG_ROOT_RANGE_END:
        event->kind = MLPD_ROOT_RANGE_END;
        event->address = read_pointer(buffer);
        return true;
    default:
        event->kind = tag == TAG_SHOT_START ? MLPD_SHOT_START : MLPD_SHOT_END;
        return tag == TAG_SHOT_START || tag == TAG_SHOT_END;
    }
}

/* Mono writes one address. Unlike the other backtraces, this one starts with the innermost. */
static void read_sample(struct mlpd_buffer *buffer, struct mlpd_event *event)
{
    event->owner = read_pointer(buffer);
    event->address = 0;
    for (uint64_t i = 0, count = read_count(&buffer->in); i < count; i++) {
        uint64_t address = read_pointer(buffer);
        event->address = i ? event->address : address;
    }
    read_backtrace(buffer, event, true);
    uint64_t *methods = event->items.items;
    for (size_t low = 0, high = event->items.count; low + 1 < high; low++) {
        uint64_t inner = methods[low];
        methods[low] = methods[--high];
        methods[high] = inner;
    }
}

static void read_counter_names(struct cursor *in, struct mlpd_event *event)
{
    for (uint64_t left = read_count(in); left && !in->failed; left--) {
        struct mlpd_counter counter = {0};
        if (cursor_varint(in) == PERFORMANCE_COUNTERS)
            counter.category = cursor_text(in);
        counter.name = cursor_text(in);
        counter.type = cursor_varint(in);
        counter.unit = cursor_varint(in);
        cursor_varint(in); /* how it varies */
        counter.index = cursor_varint(in);
        vector_push(&event->counters, counter);
    }
}

static bool read_counter_readings(struct cursor *in, struct mlpd_event *event)
{
    for (uint64_t index; (index = cursor_varint(in));) {
        struct mlpd_counter counter = {.index = index, .type = cursor_varint(in)};
        if (counter.type > COUNTER_MICROSECONDS)
            return false;
        if (counter.type == COUNTER_DOUBLE)
            counter.value = cursor_u64(in);
        else if (counter.type == COUNTER_UINT || counter.type == COUNTER_ULONG)
            counter.value = cursor_varint(in);
        else if (counter.type != COUNTER_STRING)
            counter.value = cursor_signed_varint(in);
        else if (cursor_u8(in))
            cursor_text(in);
        vector_push(&event->counters, counter);
    }
    return true;
}

static bool read_sampling(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    switch (tag) {
    case TAG_SAMPLE:
        event->kind = MLPD_SAMPLE;
        read_sample(buffer, event);
        return true;
    case TAG_SYMBOL:
        event->kind = MLPD_SYMBOL;
        event->address = read_pointer(buffer);
        cursor_varint(&buffer->in); /* its size, which is always 0 */
        event->name = cursor_text(&buffer->in);
        return true;
    case TAG_COUNTER_NAMES:
        event->kind = MLPD_COUNTER_NAMES;
        read_counter_names(&buffer->in, event);
        return true;
    case TAG_COUNTER_READINGS:
        event->kind = MLPD_COUNTER_READINGS;
        return read_counter_readings(&buffer->in, event);
    default:
        return false;
    }
}

static bool read_rare(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    struct cursor *in = &buffer->in;
    switch (tag) {
    case TAG_METHOD:
        event->kind = MLPD_METHOD;
        event->pointer = read_method(buffer);
        event->address = read_pointer(buffer);
        event->size = cursor_varint(in);
        event->name = cursor_text(in);
        return true;
    case TAG_CLAUSE:
        cursor_u8(in);
        cursor_varint(in);
        read_method(buffer);
        read_object(buffer);
        return true;
    case TAG_CODE_BUFFER:
        event->kind = MLPD_CODE_BUFFER;
        event->code = cursor_u8(in);
        event->address = read_pointer(buffer);
        event->size = cursor_varint(in);
        if (event->code == NAMED_CODE_BUFFER)
            cursor_text(in);
        return true;
    case TAG_SYNC:
        event->kind = MLPD_SYNC;
        event->code = cursor_u8(in);
        return true;
    case TAG_AOT_ID:
        cursor_text(in);
        return true;
    default:
        return false;
    }
}

static bool read_activity(struct mlpd_buffer *buffer, enum tag tag, struct mlpd_event *event)
{
    switch (tag) {
    case TAG_ALLOC:
    case TAG_ALLOC_TRACED:
        event->kind = MLPD_ALLOC;
        event->pointer = read_pointer(buffer);
        event->object = read_object(buffer);
        event->size = cursor_varint(&buffer->in);
        read_backtrace(buffer, event, tag == TAG_ALLOC_TRACED);
        return true;
    case TAG_ENTER:
    case TAG_LEAVE:
    case TAG_LEAVE_BY_THROW:
        event->kind = tag == TAG_ENTER ? MLPD_ENTER : MLPD_LEAVE;
        event->pointer = read_method(buffer);
        return true;
    case TAG_THROW:
    case TAG_THROW_TRACED:
        event->kind = MLPD_THROW;
        event->object = read_object(buffer);
        read_backtrace(buffer, event, tag == TAG_THROW_TRACED);
        return true;
    case TAG_MONITOR:
    case TAG_MONITOR_TRACED:
        event->kind = MLPD_MONITOR;
        event->code = cursor_u8(&buffer->in);
        event->object = read_object(buffer);
        read_backtrace(buffer, event, tag == TAG_MONITOR_TRACED);
        return true;
    default:
        return read_rare(buffer, tag, event);
    }
}

bool mlpd_event_read(struct mlpd_buffer *buffer, struct mlpd_event *event)
{
    enum tag tag = cursor_u8(&buffer->in);
    /* A step back in time is written as a huge step on. */
    event->time = buffer->time += cursor_varint(&buffer->in);
    event->thread = buffer->thread;
    event->kind = MLPD_OTHER;
    event->items.count = event->counters.count = 0;
    switch (tag & TYPE_MASK) {
    case TYPE_GC:
        return read_gc(buffer, tag, event);
    case TYPE_METADATA:
        return read_metadata(buffer, tag, event);
    case TYPE_HEAP:
        return read_heap(buffer, tag, event);
    case TYPE_SAMPLE:
        return read_sampling(buffer, tag, event);
    default:
        return read_activity(buffer, tag, event);
    }
}

void mlpd_event_free(struct mlpd_event *event)
{
    vector_free(&event->items);
    vector_free(&event->counters);
}
