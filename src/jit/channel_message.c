#include "jit/channel_message.h"

#include "api_format.h"
#include "jit/api_message.h"

static bool range_is_sound(uint64_t address, uint64_t size)
{
    return size > 0 && size <= UINT64_MAX - address;
}

/* Returns the message's own flags. */
static uint32_t read_event(struct cursor *in, uint64_t now, struct code_event *event)
{
    uint64_t time = cursor_u64(in);
    event->time = MIN(time, now);
    event->address = cursor_u64(in);
    event->tid = cursor_u32(in);
    uint32_t flags = cursor_u32(in);
    event->flags = (flags & CHANNEL_CODE_EXISTING ? CODE_EVENT_EXISTING : 0) |
                   (flags & CHANNEL_CODE_LINGERS ? CODE_EVENT_LINGERS : 0);
    return flags;
}

/* A table that is out of order costs only the lines. */
static void read_lines(struct cursor in, struct code *code)
{
    vector_reserve(&code->lines, in.left / sizeof(struct channel_line));
    while (in.left) {
        struct code_line line = {.offset = cursor_u32(&in)};
        line.line = cursor_u32(&in);
        if (code->lines.count && line.offset < vector_last(&code->lines).offset) {
            vector_free(&code->lines);
            return;
        }
        vector_push(&code->lines, line);
    }
}

static bool read_loaded(struct cursor *in, uint64_t now, struct code_event *event)
{
    uint32_t flags = read_event(in, now, event);
    uint32_t size = cursor_u32(in);
    uint64_t line_count = cursor_u32(in);
    uint32_t label_length = cursor_u32(in);
    uint32_t byte_count = cursor_u32(in);
    struct cursor lines = cursor_take(in, line_count * sizeof(struct channel_line));
    const uint8_t *label = cursor_bytes(in, label_length);
    const uint8_t *bytes = cursor_bytes(in, byte_count);
    if (in->failed || size > CODE_SIZE_LIMIT || !range_is_sound(event->address, size) ||
        (byte_count && byte_count != size))
        return false;

    struct code *code = code_new(event->address, size, (const char *)label, label_length);
    if (flags & CHANNEL_CODE_REPEATED)
        code->flags &= ~CODE_COUNTED;
    if (flags & CHANNEL_CODE_BYTECODE)
        code->flags = CODE_BYTECODE;
    if (byte_count)
        code->bytes = bytes_copy(bytes, byte_count);
    read_lines(lines, code);
    event->kind = CODE_LOADED;
    event->size = size;
    event->code = code;
    return true;
}

static bool read_moved(struct cursor *in, uint64_t now, struct code_event *event)
{
    read_event(in, now, event);
    event->kind = CODE_MOVED;
    event->destination = cursor_u64(in);
    return !in->failed && range_is_sound(event->destination, CODE_SIZE_LIMIT);
}

static bool read_unloaded(struct cursor *in, uint64_t now, struct code_event *event)
{
    read_event(in, now, event);
    event->kind = CODE_UNLOADED;
    event->size = cursor_u64(in);
    return !in->failed && range_is_sound(event->address, event->size);
}

static bool read_described(struct cursor *in, uint64_t now, struct code_event *event)
{
    uint32_t flags = read_event(in, now, event);
    event->kind = CODE_LOADED;
    event->code = api_read_code(in, event->address);
    if (!event->code)
        return false;
    event->size = event->code->size;
    event->code->named_from = flags & CHANNEL_CODE_EXISTING ? event->time : 0;
    if (flags & CHANNEL_CODE_REPEATED)
        event->code->flags &= ~CODE_COUNTED;
    return true;
}

static bool read_label_event(enum code_event_kind kind, struct cursor *in, uint64_t now,
                             struct code_event *event)
{
    read_event(in, now, event);
    event->kind = kind;
    event->code = kind == CODE_NAME_MADE ? api_read_name(in) : NULL;
    return !in->failed;
}

static bool read_tags(struct cursor *in, uint64_t now, struct code_event *event)
{
    read_event(in, now, event);
    const char *text = cursor_text(in);
    if (in->failed || strlen(text) >= API_TAGS_SIZE)
        return false;
    event->kind = CODE_TAGS_SET;
    event->text = text_copy(text);
    return true;
}

bool channel_message_deliver(uint32_t type, struct cursor body, uint64_t now,
                             const struct code_sink *sink)
{
    struct code_event event = {0};
    bool sound = false;
    switch (type) {
    case CHANNEL_CODE_LOADED:
        sound = read_loaded(&body, now, &event);
        break;
    case CHANNEL_CODE_MOVED:
        sound = read_moved(&body, now, &event);
        break;
    case CHANNEL_CODE_UNLOADED:
        sound = read_unloaded(&body, now, &event);
        break;
    case CHANNEL_CODE_DESCRIBED:
        sound = read_described(&body, now, &event);
        break;
    case CHANNEL_NAME_MADE:
        sound = read_label_event(CODE_NAME_MADE, &body, now, &event);
        break;
    case CHANNEL_NAME_FREED:
        sound = read_label_event(CODE_NAME_FREED, &body, now, &event);
        break;
    case CHANNEL_TAGS:
        sound = read_tags(&body, now, &event);
        break;
    case CHANNEL_LABELS_JUMPED:
        sound = read_label_event(CODE_LABELS_JUMPED, &body, now, &event);
        break;
    default:
        return true;
    }
    if (sound)
        sink->take(sink->context, &event);
    return sound;
}
