#include "record/guests.h"

#include "base/clock.h"
#include "jit/channel_anchor.h"
#include "jit/channel_message.h"
#include "record/subject.h"
#include "target/permissions.h"

#define GUEST_LIMIT 64
#define TIME_BETWEEN_TRIES (500 * MILLISECOND)
/* Listing takes no more than one part in so many of our time. */
#define LISTING_SHARE 10

struct visit {
    struct subject *subject;
    struct guest *guest;
    struct event_queue *queue;
    struct anchor_place place;
    uint64_t round;
    uint64_t list_time;
};

void guests_see_mapping(struct guests *guests, const struct mapping *mapping)
{
    uint64_t address = 0;
    if (!mapping->image->binary || !channel_anchor_find(mapping->image->binary, &address))
        return;
    address += mapping->bias;
    vector_each (guest, &guests->all) {
        if (guest->address == address)
            return;
    }
    if (guests->all.count < GUEST_LIMIT)
        vector_push(&guests->all, (struct guest){.address = address});
}

static bool read_memory(void *memory, uint64_t address, void *bytes, size_t size)
{
    return memory_read(memory, address, bytes, size);
}

/* A repeated list must come after the unloading that made it necessary. */
static void take_kept_code(void *context, const struct code_event *kept)
{
    const struct visit *visit = context;
    struct code_event event = *kept;
    if (visit->guest->was_listed && event.kind == CODE_LOADED) {
        event.time = MAX(event.time, visit->list_time);
        event.code->flags &= ~CODE_COUNTED;
    }
    if (visit->guest->was_listed && event.kind == CODE_TAGS_SET)
        event.time = MAX(event.time, visit->list_time);
    code_timeline_add(visit->subject, &event);
}

static void take_kept(void *context, uint32_t type, struct cursor body)
{
    const struct visit *visit = context;
    if (type >= CHANNEL_FIRST_EVENT)
        event_queue_add(visit->queue, visit->place.pid, type, body, visit->round);
    else
        channel_message_deliver(type, body, clock_now(),
                                &(struct code_sink){take_kept_code, context});
}

static void list(struct visit *visit)
{
    struct guest *guest = visit->guest;
    visit->list_time = clock_now();
    channel_anchor_list(&visit->place, &(struct message_sink){take_kept, visit});
    uint64_t now = clock_now();
    guest->next_try = MAX(guest->next_try, now + (now - visit->list_time) * LISTING_SHARE);
    guest->was_listed = true;
    guest->is_stale = false;
}

static void note_missing(struct subject *subject, const char *reason, const char *fix)
{
    AUTO_FREE char *cause = text_format("markers and other news of %s (pid %d) are missing: %s",
                                        subject->name, subject->process.pid, reason);
    journal_note(subject->journal, cause, fix);
}

static void note_other_recorder(struct subject *subject)
{
    note_missing(subject, "it sends them to another recorder", "Use one recorder at a time.");
}

static bool invite(const struct visit *visit, const char *names)
{
    enum invitation outcome = channel_anchor_invite(&visit->place, names);
    struct anchor_state state;
    if (outcome == INVITATION_TAKEN)
        note_other_recorder(visit->subject);
    else if (outcome == INVITATION_FAILED && channel_anchor_read(&visit->place, &state))
        note_missing(visit->subject, "its memory cannot be written", permissions_memory_fix());
    return outcome == INVITATION_MADE;
}

/* Any address may have changed hands since we last looked. */
static void forget_names(const struct visit *visit)
{
    struct code_event event = {
        .kind = CODE_UNLOADED, .time = visit->guest->visit_time, .size = UINT64_MAX};
    code_timeline_add(visit->subject, &event);
}

static void find_what_was_missed(const struct visit *visit, const struct anchor_state *state,
                                 bool is_ours)
{
    struct guest *guest = visit->guest;
    bool sends_to_us = is_ours && state->is_active;
    if (is_ours && !state->is_active)
        note_missing(visit->subject, "it could not connect to the recorder",
                     "Record in its network namespace or as root; leave it descriptors to spare, "
                     "and no limit on file size below 9 MiB.");
    if (!is_ours && guest->sends_to_us)
        note_other_recorder(visit->subject);
    if (!guest->is_known) {
        guest->is_stale = !sends_to_us;
    } else if (!sends_to_us && !guest->is_stale && state->kept_version != guest->kept_version) {
        forget_names(visit);
        guest->is_stale = true;
    }
    uint64_t drops = subject_code_drops(visit->subject);
    guest->is_stale |= drops != guest->code_drops;
    guest->code_drops = drops;
    guest->is_known = true;
    guest->sends_to_us = sends_to_us;
}

static void visit_guest(struct visit *visit, const char *names)
{
    struct guest *guest = visit->guest;
    struct anchor_state state;
    uint64_t now = clock_now();
    if (!channel_anchor_read(&visit->place, &state)) {
        *guest = (struct guest){.address = guest->address};
        return;
    }
    find_what_was_missed(visit, &state, strcmp(state.recorder, names) == 0);
    guest->kept_version = state.kept_version;
    guest->visit_time = now;
    if (now < guest->next_try || (guest->sends_to_us && !guest->is_stale))
        return;
    guest->next_try = now + TIME_BETWEEN_TRIES;
    if (!guest->sends_to_us && invite(visit, names)) {
        /* What it kept up to the invitation was not sent. */
        if (guest->was_listed && !guest->is_stale && channel_anchor_read(&visit->place, &state) &&
            state.kept_version != guest->kept_version) {
            forget_names(visit);
            guest->is_stale = true;
        }
    }
    if (guest->is_stale)
        list(visit);
}

void guests_visit(struct subject *subject, const char *names, struct event_queue *queue,
                  uint64_t round)
{
    struct process *process = &subject->process;
    vector_each (guest, &subject->guests.all) {
        struct anchor_place place = {read_memory, &process->memory, process->pid, guest->address};
        visit_guest(&(struct visit){subject, guest, queue, place, round, 0}, names);
    }
}

void guests_free(struct guests *guests)
{
    vector_free(&guests->all);
}
