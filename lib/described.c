#include "described.h"

#include <string.h>

#include "event_text.h"
#include "library.h"

void described_copy(void *ours, size_t size, const void *theirs)
{
    size_t their_size = theirs ? *(const size_t *)theirs : 0;
    memset(ours, 0, size);
    if (their_size)
        memcpy(ours, theirs, their_size < size ? their_size : size);
}

size_t described_function_size(const struct jitsight_function *function)
{
    struct jitsight_function ours;
    described_copy(&ours, sizeof ours, function);
    size_t name_length = event_text_of(ours.name, API_TEXT_LIMIT).length;
    if (!name_length)
        return 0;
    return sizeof(struct api_function) + (name_length + 1) +
           (event_text_of(ours.module, API_TEXT_LIMIT).length + 1) +
           (event_text_of(ours.file, API_TEXT_LIMIT).length + 1);
}

char *described_function_write(char *at, const struct jitsight_function *function)
{
    struct jitsight_function ours;
    described_copy(&ours, sizeof ours, function);
    struct api_function position = {ours.line, ours.column};
    at = mempcpy(at, &position, sizeof position);
    at = event_text_put(at, event_text_of(ours.name, API_TEXT_LIMIT));
    at = event_text_put(at, event_text_of(ours.module, API_TEXT_LIMIT));
    return event_text_put(at, event_text_of(ours.file, API_TEXT_LIMIT));
}

void described_send(enum channel_type type, const void *body, size_t size)
{
    void *room =
        library_has_recorder() ? sender_reserve(&library_sender, size, SENDER_VITAL) : NULL;
    if (room)
        sender_commit(memcpy(room, body, size), type);
}
