#include "record/steering.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/control_socket.h"
#include "record/recording.h"

#define ORDER_LIMIT 4096
/* The disk is ours, and the program may be anyone's. */
#define PROGRAM_SNAPSHOT_LIMIT 1000
#define RECORDING_EXTENSION ".jitsight"

static struct error *check_order(struct recording *recording, const struct steering_order *order)
{
    struct helm *helm = &recording->helm;
    if ((unsigned)order->action >= STEERING_ACTION_COUNT)
        return error_with_fix(error_new("the recorder was given an order that it does not know"),
                              "Use the same version of jitsight on both sides.");
    if (helm->has_ended)
        return error_with_fix(error_new("the recording has ended"), "Its file is complete.");
    if (helm->orders.count >= ORDER_LIMIT)
        return error_with_fix(error_new("orders came too fast, and some were ignored"),
                              "Start, stop, clear and save less often.");
    bool is_snapshot = order->action == STEERING_SNAPSHOT;
    if ((is_snapshot || order->action == STEERING_CLEAR) && !store_is_file(recording->store))
        return error_with_fix(
            error_new("a recording that goes to a pipe or a device cannot be cleared or copied"),
            "Record to a file.");
    if (is_snapshot && order->program && ++helm->program_snapshots > PROGRAM_SNAPSHOT_LIMIT)
        return error_with_fix(error_new("the program asked for more than %d snapshots, and the "
                                        "rest were not saved",
                                        PROGRAM_SNAPSHOT_LIMIT),
                              "Use --rotate for a series of files.");
    return NULL;
}

/*
 * A program must not write, through us, where it could not itself. One that we last saw as root may
 * have given up its rights since, and ended before we could look; so for root, a name that nothing
 * else takes notice of.
 */
static bool may_choose_path(struct subject *subject, const char *path)
{
    if (!subject || strnlen(path, PATH_MAX) == PATH_MAX)
        return false;
    process_refresh(&subject->process);
    return subject->process.uid == geteuid() && subject->process.root < 0 &&
           (geteuid() != 0 ||
            (!subject->process.first_user && text_ends_with(path, RECORDING_EXTENSION)));
}

/* A program that has ended has no working directory; it most likely had ours. */
static char *from_working_directory(pid_t program, const char *path)
{
    char directory[PATH_MAX];
    AUTO_FREE char *link = text_format("/proc/%d/cwd", program);
    ssize_t length = path[0] == '/' ? 0 : readlink(link, directory, sizeof directory);
    return length > 0 ? text_format("%.*s/%s", (int)length, directory, path) : text_copy(path);
}

static char *choose_path(struct recording *recording, const struct steering_order *order)
{
    if (order->action != STEERING_SNAPSHOT || !order->path || !*order->path)
        return NULL;
    if (!order->program)
        return text_copy(order->path);
    if (may_choose_path(map_get_pointer(&recording->tracker.subjects, order->program), order->path))
        return from_working_directory(order->program, order->path);
    journal_note(&recording->journal,
                 "the program may not choose a snapshot's path, so it has a numbered name",
                 "Record as the program's user, in its root directory; as root, end the path "
                 "in " RECORDING_EXTENSION ".");
    return NULL;
}

static void add_in_order_of_time(struct helm *helm, struct waiting_order added)
{
    vector_push(&helm->orders, added);
    struct waiting_order *orders = helm->orders.items;
    size_t at = helm->orders.count - 1;
    for (; at && orders[at - 1].time > added.time; at--)
        orders[at] = orders[at - 1];
    orders[at] = added;
}

void recording_steer(struct recording *recording, const struct steering_order *order)
{
    int client = order->program ? -1 : order->client;
    struct error *error = check_order(recording, order);
    if (error) {
        if (client >= 0)
            control_answer(client, error, NULL);
        else
            journal_note(&recording->journal, error->cause, error->fix);
        error_free(error);
        return;
    }
    uint64_t now = clock_now();
    uint64_t time = order->time && order->time < now ? order->time : now;
    add_in_order_of_time(
        &recording->helm,
        (struct waiting_order){order->action, time, choose_path(recording, order), client});
}
