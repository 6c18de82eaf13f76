/* What a target writes into its rings, as far as the records that the recorder makes of it. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "jit/channel_ring.h"
#include "made_vm.h"
#include "record/event_handlers.h"
#include "record/recording.h"

#define ROUND 1000000

enum option {
    IS_PAUSED = 1,
    HAS_DROPS = 2,
    IS_READ_BACK = 12, /* both bits, as it is slow */
};

/* An order is obeyed up to where a file would be written, or a sampler be told. */
__typeof__(recording_flush) __wrap_recording_flush;
void __wrap_recording_flush(struct recording *recording, struct errand errand)
{
    FUZZ_CHECK(recording && errand.client < 0);
    fuzz_use_text(errand.path);
    free(errand.path);
}

__typeof__(sampler_set_running) __wrap_sampler_set_running;
void __wrap_sampler_set_running(struct sampler *sampler, bool running)
{
    (void)sampler, (void)running;
}

__typeof__(store_is_file) __wrap_store_is_file;
bool __wrap_store_is_file(const struct store *store)
{
    (void)store;
    return true;
}

static struct channel *open_ring(struct cursor in, enum channel_kind kind, bool has_drops)
{
    size_t size = MIN(in.left, CHANNEL_CAPACITY_LEAST);
    struct channel_header header = {.magic = CHANNEL_MAGIC,
                                    .kind = kind,
                                    .reserved = size,
                                    .dropped = has_drops,
                                    .first_drop_time = ROUND / 4,
                                    .last_drop_time = ROUND / 2};
    AUTO_CLOSE int memory = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    FUZZ_CHECK(ftruncate(memory, CHANNEL_HEADER_SIZE + CHANNEL_CAPACITY_LEAST) == 0 &&
               fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
               file_write_all(memory, &header, sizeof header) &&
               pwrite(memory, in.at, size, CHANNEL_HEADER_SIZE) == (ssize_t)size);
    struct channel *channel = channel_open(memory, FUZZ_PID);
    FUZZ_CHECK(channel);
    return channel;
}

static void collect(void *queue, uint32_t type, struct cursor body)
{
    event_queue_add(queue, FUZZ_PID, type, body, ROUND);
}

static void take_events(struct recording *recording, struct channel *channel)
{
    struct event_queue *queue = &recording->inbox.queue;
    struct subject *subject = map_get_pointer(&recording->tracker.subjects, FUZZ_PID);
    channel_drain_events(channel, UINT64_MAX, &(struct message_sink){collect, queue});
    channel_close(channel);
    struct program_event event;
    for (pid_t pid; event_queue_next(queue, ROUND, &pid, &event);)
        event_handle(recording, subject, &event, ROUND);
    event_resume_counters(recording, ROUND);
}

/* Nothing that a target says may cost us the recording. */
static void read_back(const struct batch *batch)
{
    struct chunk_body body = {0};
    batch_part_write(batch, 0, &body);
    FUZZ_CHECK(fuzz_read_records(body.bytes.bytes, body.bytes.size));
    buffer_free(&body.bytes);
    vector_free(&body.column_ends);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    uint8_t options = cursor_u8(&in);
    CLEANUP(recording_free)
    struct recording recording = {.options = &(struct record_options){0},
                                  .phase =
                                      options & IS_PAUSED ? RECORDING_PAUSED : RECORDING_SAMPLING};
    struct tracker *tracker = &recording.tracker;
    journal_init(&recording.journal);
    if (recording.phase == RECORDING_PAUSED)
        pauses_begin(&recording.journal.pauses, 0);
    recording.journal.with_code = true;
    journal_add(&recording.journal, &(struct record){RECORD_RUN, .run = {.time = 1}});
    tracker_init(tracker, &recording.journal, &(struct subject_setting){.is_replay = true});
    sample_taker_init(&recording.taker, tracker, NULL);
    tracker_take(tracker, &(struct news){NEWS_EXEC, 1, FUZZ_PID, FUZZ_PID, .name = "target"});
    tracker_add_channel(tracker, open_ring(in, CHANNEL_FOR_CODE, options & HAS_DROPS));
    tracker_place_channels(tracker, ROUND);
    take_events(&recording, open_ring(in, CHANNEL_FOR_EVENTS, false));
    tracker_end_round(tracker, ROUND);
    if ((options & IS_READ_BACK) == IS_READ_BACK)
        read_back(recording.journal.catalog.batch);
    return 0;
}
