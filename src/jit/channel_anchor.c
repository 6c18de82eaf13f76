#include "jit/channel_anchor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define HEAD_SIZE offsetof(struct channel_anchor, shelves)
#define MESSAGE_LIMIT (8 * MIB)
#define LIST_BYTES_LIMIT (512 * MIB)
/* A message that changes while it is read is in the ring too, if the process sends to us. */
#define SHELF_TRIES 3

struct note {
    uint32_t owner_size;
    uint32_t value_size;
    uint32_t type;
    char owner[sizeof CHANNEL_NOTE_OWNER];
    int32_t distance;
};

struct listed {
    uint64_t version;
    uint32_t type;
    uint32_t size;
    size_t offset;
};

struct list {
    VECTOR(struct listed) messages;
    struct buffer bodies;
};

bool channel_anchor_find(const struct binary *binary, uint64_t *address)
{
    struct symbol section;
    struct note note;
    if (!binary_find_section(binary, CHANNEL_NOTE_SECTION, &section) ||
        binary_read(binary, section.address, &note, sizeof note) != sizeof note ||
        note.type != CHANNEL_NOTE_TYPE ||
        memcmp(note.owner, CHANNEL_NOTE_OWNER, sizeof note.owner) != 0)
        return false;
    *address = section.address + offsetof(struct note, distance) + note.distance;
    return true;
}

bool channel_anchor_read(const struct anchor_place *place, struct anchor_state *state)
{
    struct channel_anchor anchor;
    if (!place->read(place->context, place->address, &anchor, HEAD_SIZE) ||
        anchor.magic != CHANNEL_ANCHOR_MAGIC)
        return false;
    *state = (struct anchor_state){anchor.invitation, anchor.active != 0, anchor.kept_version,
                                   anchor.slot_count, ""};
    memcpy(state->recorder, anchor.recorder, sizeof state->recorder - 1);
    return true;
}

/* The name is the process's to choose, so we connect only to one that a recorder would have. */
static bool recorder_lives(const char *names)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strchrnul(names, CHANNEL_PATH_SEPARATOR) - names;
    if (!text_starts_with(names, CHANNEL_NAME_PREFIX) || length >= sizeof address.sun_path)
        return false;
    memcpy(address.sun_path + 1, names, length);
    AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return probe < 0 || connect(probe, (struct sockaddr *)&address, size) == 0 || errno == EAGAIN;
}

static bool read_opened(void *memory, uint64_t address, void *bytes, size_t size)
{
    return file_read_at(*(int *)memory, address, bytes, size) == size;
}

static bool write_opened(int memory, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* The descriptor stays with the program that it was opened on, so no exec can come in between. */
enum invitation channel_anchor_invite(const struct anchor_place *place, const char *names)
{
    AUTO_FREE char *path = text_format("/proc/%d/mem", place->pid);
    AUTO_CLOSE int memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory >= 0 && flock(memory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return INVITATION_TAKEN;
    struct anchor_state state;
    struct anchor_place opened = {read_opened, &memory, place->pid, place->address};
    if (strlen(names) >= sizeof state.recorder || !channel_anchor_read(&opened, &state))
        return INVITATION_FAILED;
    if (state.is_active && strcmp(state.recorder, names) != 0 && recorder_lives(state.recorder))
        return INVITATION_TAKEN;
    uint32_t invitation = state.invitation + 1;
    uint32_t active = 1;
    bool written =
        write_opened(memory, place->address + offsetof(struct channel_anchor, recorder), names,
                     strlen(names) + 1) &&
        write_opened(memory, place->address + offsetof(struct channel_anchor, invitation),
                     &invitation, sizeof invitation) &&
        write_opened(memory, place->address + offsetof(struct channel_anchor, active), &active,
                     sizeof active);
    return written ? INVITATION_MADE : INVITATION_FAILED;
}

static struct listed read_body(const struct anchor_place *place, const struct channel_slot *slot,
                               struct buffer *bodies)
{
    struct listed listed = {slot->version, slot->type, slot->size, bodies->size};
    if (!listed.version || slot->size > MESSAGE_LIMIT || bodies->size > LIST_BYTES_LIMIT ||
        !place->read(place->context, slot->address, buffer_room(bodies, slot->size), slot->size))
        return (struct listed){0};
    bodies->size += slot->size;
    return listed;
}

/* A body counts if its slot has the same version in the readings before and after it. */
static void read_shelf(const struct anchor_place *place, uint64_t shelf, size_t count,
                       struct list *list)
{
    AUTO_FREE struct channel_slot *slots = allocate_zeroed(count, sizeof *slots);
    AUTO_FREE struct listed *found = allocate_zeroed(count, sizeof *found);
    bool has_changed = true;
    for (unsigned reading = 0; has_changed && reading <= SHELF_TRIES; reading++) {
        if (!place->read(place->context, shelf, slots, count * sizeof *slots))
            return;
        has_changed = false;
        for (size_t i = 0; i < count; i++) {
            if (slots[i].version == found[i].version)
                continue;
            has_changed = true;
            /* Within one reading, the fields of a slot are read after its version. */
            found[i] = reading < SHELF_TRIES ? read_body(place, &slots[i], &list->bodies)
                                             : (struct listed){0};
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (found[i].version)
            vector_push(&list->messages, found[i]);
    }
}

static int compare_versions(const void *a, const void *b)
{
    return COMPARE(((const struct listed *)a)->version, ((const struct listed *)b)->version);
}

void channel_anchor_list(const struct anchor_place *place, const struct message_sink *sink)
{
    struct anchor_state state;
    if (!channel_anchor_read(place, &state))
        return;
    struct list list = {0};
    uint64_t left = state.slot_count;
    for (size_t index = 0; left && index < CHANNEL_SHELF_COUNT; index++) {
        uint64_t shelf = 0;
        size_t count = MIN(left, CHANNEL_SHELF_SLOTS);
        left -= count;
        if (place->read(place->context, place->address + HEAD_SIZE + index * sizeof shelf, &shelf,
                        sizeof shelf) &&
            shelf)
            read_shelf(place, shelf, count, &list);
    }
    vector_sort(&list.messages, compare_versions);
    vector_each (message, &list.messages)
        sink->take(sink->context, message->type,
                   cursor_over(list.bodies.bytes + message->offset, message->size));
    vector_free(&list.messages);
    buffer_free(&list.bodies);
}
