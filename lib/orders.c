#include "jitsight.h"

#include <errno.h>

#include "event_text.h"
#include "library.h"
#include "own_recorder.h"
#include "sender_event.h"

static int give_order(enum channel_action action, const char *path)
{
    if (path && strlen(path) > CHANNEL_TEXT_LIMIT)
        return ENAMETOOLONG;
    if (!library_has_recorder())
        return ENOTCONN;
    struct event_text text = event_text_of(path, CHANNEL_TEXT_LIMIT);
    struct sender_event event = {.size = sizeof(struct channel_order) + text.length + 1,
                                 .is_control = true};
    void *body = NULL;
    struct channel_order *order = sender_event_reserve(&library_sender, &event, &body);
    if (!order)
        return library_has_recorder() ? EAGAIN : ENOTCONN;
    order->action = action;
    event_text_put((char *)(order + 1), text);
    sender_commit(body, CHANNEL_ORDER);
    bool save_failed = false;
    int failure = sender_event_await(&library_sender, &save_failed);
    return action == CHANNEL_SAVE && save_failed ? EIO : failure;
}

int jitsight_start(const struct jitsight_start_options *options)
{
    if (options &&
        options->size < offsetof(struct jitsight_start_options, options) + sizeof options->options)
        return EINVAL;
    int failure = give_order(CHANNEL_START, NULL);
    if (failure != ENOTCONN)
        return failure;
    failure =
        own_recorder_start(options ? options->output : NULL, options ? options->options : NULL);
    return failure ? failure : give_order(CHANNEL_START, NULL);
}

int jitsight_stop(void)
{
    return give_order(CHANNEL_STOP, NULL);
}

int jitsight_clear(void)
{
    return give_order(CHANNEL_CLEAR, NULL);
}

int jitsight_save(const char *path)
{
    return give_order(CHANNEL_SAVE, path);
}
