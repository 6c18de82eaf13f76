#include "sender.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LABEL_LIMIT 8192
#define LINE_LIMIT (UINT32_C(1) << 20)

/* Only a list of existing code needs its thread, and asking for that is a system call. */
static struct channel_code_event event_now(uint64_t address, uint32_t flags)
{
    uint32_t tid = flags & CHANNEL_CODE_EXISTING ? (uint32_t)syscall(SYS_gettid) : 0;
    return (struct channel_code_event){sender_now(), address, tid, flags};
}

static char *append(char *at, const void *bytes, size_t size)
{
    return size ? mempcpy(at, bytes, size) : at;
}

static bool try_loaded(struct sender *sender, const struct channel_code_loaded *head,
                       const struct sender_code *code, enum sender_need need)
{
    size_t line_bytes = head->line_count * sizeof *code->lines;
    uint64_t size = sizeof *head + line_bytes + head->label_length + (uint64_t)head->byte_count;
    char *body = size <= CHANNEL_CAPACITY_MOST ? sender_reserve(sender, size, need) : NULL;
    if (!body)
        return false;
    char *at = append(body, head, sizeof *head);
    at = append(at, code->lines, line_bytes);
    at = append(at, code->label, head->label_length);
    append(at, code->bytes, head->byte_count);
    sender_commit(body, CHANNEL_CODE_LOADED);
    return true;
}

void sender_code_loaded(struct sender *sender, const struct sender_code *code)
{
    if (code->size == 0 || !sender_connect(sender))
        return;
    struct channel_code_loaded head = {
        .event = event_now(code->address, code->flags),
        .size = code->size,
        .line_count = code->line_count <= LINE_LIMIT ? code->line_count : 0,
        .label_length = code->label_length < LABEL_LIMIT ? code->label_length : LABEL_LIMIT,
        .byte_count = code->bytes ? code->size : 0,
    };
    if (try_loaded(sender, &head, code, SENDER_OPTIONAL))
        return;
    head.byte_count = 0;
    if (try_loaded(sender, &head, code, SENDER_OPTIONAL))
        return;
    head.line_count = 0;
    try_loaded(sender, &head, code, SENDER_VITAL);
}

static void send_whole(struct sender *sender, enum channel_type type, const void *body, size_t size)
{
    void *room = sender_reserve(sender, size, SENDER_VITAL);
    if (room)
        sender_commit(memcpy(room, body, size), type);
}

void sender_code_moved(struct sender *sender, uint64_t from, uint64_t to, uint32_t flags)
{
    if (!sender_connect(sender))
        return;
    struct channel_code_moved moved = {event_now(from, flags), to};
    send_whole(sender, CHANNEL_CODE_MOVED, &moved, sizeof moved);
}

void sender_code_unloaded(struct sender *sender, uint64_t address, uint64_t size)
{
    if (size == 0 || !sender_connect(sender))
        return;
    struct channel_code_unloaded unloaded = {event_now(address, 0), size};
    send_whole(sender, CHANNEL_CODE_UNLOADED, &unloaded, sizeof unloaded);
}
