#include "jitsight.h"

#include "event_text.h"
#include "library.h"
#include "sender_event.h"
#include "tags.h"

/* A pointer, since a program may be given its own copy of an exported variable. */
const uint32_t *const jitsight_recording_ = (const uint32_t *)&library_anchor.active;

uint64_t jitsight_now(void)
{
    return sender_now();
}

int(jitsight_is_recording)(void)
{
    return library_has_recorder();
}

static void send_marker(const struct jitsight_marker *marker, const struct channel_stack *registers)
{
    const struct event_text texts[] = {
        event_text_of(marker->name, CHANNEL_NAME_LIMIT),
        event_text_of(marker->category, CHANNEL_NAME_LIMIT),
        event_text_of(marker->text, CHANNEL_TEXT_LIMIT),
        event_text_of(tags_current(), CHANNEL_TEXT_LIMIT),
    };
    const size_t count = sizeof texts / sizeof *texts;
    struct sender_event event = {.size = sizeof(struct channel_marker), .registers = registers};
    for (size_t i = 0; i < count; i++)
        event.size += texts[i].length + 1;
    void *body = NULL;
    struct channel_marker *fields = sender_event_reserve(&library_sender, &event, &body);
    if (!fields)
        return;
    fields->duration = marker->start && marker->start < event.time ? event.time - marker->start : 0;
    char *at = (char *)(fields + 1);
    for (size_t i = 0; i < count; i++)
        at = event_text_put(at, texts[i]);
    sender_commit(body, CHANNEL_MARKER);
}

/* Reached by a jump or a call, as the compiler likes, so the recorder is told the caller's place.
 */
static __attribute__((noinline)) void mark(const struct jitsight_marker *marker, void *caller)
{
    if (!marker || marker->size < offsetof(struct jitsight_marker, flags) + sizeof marker->flags ||
        !marker->name)
        return;
    struct channel_stack registers;
    bool with_stack = marker->flags & JITSIGHT_MARKER_STACK;
    if (with_stack)
        sender_registers_take(&registers, caller);
    send_marker(marker, with_stack ? &registers : NULL);
}

void(jitsight_mark)(const struct jitsight_marker *marker)
{
    if (library_has_recorder())
        mark(marker, __builtin_return_address(0));
}
