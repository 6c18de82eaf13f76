/*
 * The anchor of one libjitsight in a process (lib/channel_format.h): reading what it keeps, and
 * inviting it to connect. Nothing there is trusted.
 */
#pragma once

#include <sys/types.h>

#include "binary/binary.h"
#include "jit/channel.h"

/* How the process's memory is read: all the bytes or none. */
struct anchor_place {
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
    pid_t pid;
    uint64_t address;
};

struct anchor_state {
    uint32_t invitation;
    bool is_active;
    uint64_t kept_version;
    uint64_t slot_count;
    char recorder[CHANNEL_RECORDER_SIZE];
};

/* Its address in the binary. False for one that does not link the library. */
bool channel_anchor_find(const struct binary *binary, uint64_t *address);

/* False until the library's constructor has run, and once it has been unloaded. */
bool channel_anchor_read(const struct anchor_place *place, struct anchor_state *state);

enum invitation {
    INVITATION_MADE,
    INVITATION_TAKEN, /* the process sends to another recorder, which is still there */
    INVITATION_FAILED,
};

/* The only write that a recorder makes to a process's own memory. */
enum invitation channel_anchor_invite(const struct anchor_place *place, const char *names);

/* Passes on each kept message, in the order of their last changes. */
void channel_anchor_list(const struct anchor_place *place, const struct message_sink *sink);
