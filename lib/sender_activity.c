#include "sender_activity.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "event_text.h"
#include "sender_link.h"

#define TEXT_COUNT_MOST 4
#define NANOSECONDS_A_SECOND UINT64_C(1000000000)

struct message {
    enum channel_type type;
    const void *fields;
    size_t size;
    const char *texts[TEXT_COUNT_MOST];
    size_t text_count;
    const struct channel_stack *registers;
    enum sender_patience patience;
};

static bool send_message(struct sender *sender, const struct message *message)
{
    struct sender_event event = {.size = message->size,
                                 .registers = message->registers,
                                 .is_activity = true,
                                 .is_patient = message->patience == SENDER_PATIENT};
    size_t limit = message->type == CHANNEL_COUNTER ? CHANNEL_NAME_LIMIT : CHANNEL_TEXT_LIMIT;
    struct event_text texts[TEXT_COUNT_MOST];
    for (size_t i = 0; i < message->text_count; i++) {
        texts[i] = event_text_of(message->texts[i], limit);
        event.size += texts[i].length + 1;
    }
    void *body;
    char *at = sender_event_reserve(sender, &event, &body);
    if (!at)
        return false;
    if (message->size)
        at = mempcpy(at, message->fields, message->size);
    for (size_t i = 0; i < message->text_count; i++)
        at = event_text_put(at, texts[i]);
    sender_commit(body, message->type);
    return true;
}

bool sender_activity(struct sender *sender, const struct sender_activity *activity,
                     enum sender_patience patience)
{
    struct channel_activity fields = {.start = activity->start,
                                      .duration = activity->duration,
                                      .count = activity->count ? activity->count : 1,
                                      .bytes = activity->bytes,
                                      .address = activity->address,
                                      .kind = activity->kind,
                                      .path = activity->path,
                                      .tid = activity->tid};
    return send_message(sender, &(struct message){CHANNEL_ACTIVITY,
                                                  &fields,
                                                  sizeof fields,
                                                  {activity->name, activity->detail},
                                                  2,
                                                  activity->registers,
                                                  patience});
}

bool sender_coverage(struct sender *sender, enum activity_kind kind, uint32_t flags,
                     const char *method)
{
    struct channel_coverage fields = {kind, flags};
    return send_message(
        sender, &(struct message){
                    CHANNEL_COVERAGE, &fields, sizeof fields, {method}, 1, NULL, SENDER_PATIENT});
}

bool sender_counter(struct sender *sender, const char *name, const char *unit, int64_t value)
{
    struct channel_counter fields = {value};
    return send_message(
        sender,
        &(struct message){
            CHANNEL_COUNTER, &fields, sizeof fields, {name, unit}, 2, NULL, SENDER_HURRIED});
}

bool sender_note(struct sender *sender, const char *cause, const char *fix)
{
    return send_message(
        sender, &(struct message){CHANNEL_NOTE, NULL, 0, {cause, fix}, 2, NULL, SENDER_HURRIED});
}

bool sender_function(struct sender *sender, uint32_t number, const struct sender_function *function)
{
    struct channel_function fields = {number, function->line, function->flags};
    return send_message(sender, &(struct message){CHANNEL_FUNCTION,
                                                  &fields,
                                                  sizeof fields,
                                                  {function->name, function->signature,
                                                   function->module, function->file},
                                                  TEXT_COUNT_MOST,
                                                  NULL,
                                                  SENDER_PATIENT});
}

bool sender_path(struct sender *sender, const struct channel_path *path)
{
    return send_message(sender, &(struct message){.type = CHANNEL_PATH,
                                                  .fields = path,
                                                  .size = sizeof *path,
                                                  .patience = SENDER_PATIENT});
}

bool sender_is_heard(struct sender *sender)
{
    return sender_link_ring(sender, SENDER_LANE_ACTIVITY) != NULL;
}

/* A wish that comes while this one is being fulfilled is still open afterwards. */
static bool take_wish(struct channel_header *ring, uint32_t wishes, enum wish *wish)
{
    for (*wish = 0; *wish < WISH_COUNT; ++*wish) {
        uint32_t wished = atomic_load(&ring->wishes[*wish].wished);
        if (wishes >> *wish & 1 && wished != atomic_exchange(&ring->wishes[*wish].taken, wished))
            return true;
    }
    return false;
}

enum sender_wait sender_await_wish(struct sender *sender, uint32_t wishes, uint64_t timeout_ns,
                                   enum wish *wish)
{
    struct channel_header *ring = sender_link_ring(sender, SENDER_LANE_ACTIVITY);
    if (!ring)
        return SENDER_WAIT_ALONE;
    atomic_store(&ring->heard_wishes, wishes);
    uint32_t bell = atomic_load(&ring->bell);
    if (take_wish(ring, wishes, wish))
        return SENDER_WAIT_WISH;
    if (!timeout_ns)
        return SENDER_WAIT_TIMEOUT;
    int saved_errno = errno;
    struct timespec timeout = {(time_t)(timeout_ns / NANOSECONDS_A_SECOND),
                               (long)(timeout_ns % NANOSECONDS_A_SECOND)};
    syscall(SYS_futex, &ring->bell, FUTEX_WAIT, bell, &timeout, NULL, 0);
    errno = saved_errno;
    /* A recorder that was killed leaves messages unread, and cannot say that it has gone. */
    if (atomic_load(&ring->released) != atomic_load(&ring->reserved))
        sender_link_suspect(sender, sender_now());
    if (sender_link_ring(sender, SENDER_LANE_ACTIVITY) != ring)
        return SENDER_WAIT_ALONE;
    return take_wish(ring, wishes, wish) ? SENDER_WAIT_WISH : SENDER_WAIT_TIMEOUT;
}

void sender_grant_wish(struct sender *sender, enum wish wish)
{
    struct channel_header *ring = sender_link_ring(sender, SENDER_LANE_ACTIVITY);
    if (ring)
        atomic_store(&ring->wishes[wish].granted, atomic_load(&ring->wishes[wish].taken));
}
