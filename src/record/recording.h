/* One recording under way: from the sampler's news to the file, round by round. */
#pragma once

#include "record/output_file.h"
#include "record/recorder.h"
#include "record/sample_taker.h"

enum recording_phase {
    RECORDING_DELAYED,
    RECORDING_SAMPLING,
    RECORDING_CLOSED, /* processes are still followed, so that their files can be deleted */
};

struct recording {
    const struct record_options *options;
    struct sampler *sampler;
    struct channel_listener *listener; /* or NULL */
    struct output_file output;
    struct journal journal;
    struct tracker tracker;
    struct sample_taker taker;
    char *command;

    enum recording_phase phase;
    uint64_t start_time; /* of sampling; in the future while it is delayed */
    uint64_t flush_time;
    uint64_t last_news_time;
    struct cpu_time_record cpu_at_start;
    struct cpu_time_record cpu_used;
    uint64_t samples_at_flush;
};

/* Creates the file. The sampler and the listener stay the caller's. */
struct error *recording_open(struct recording *recording, const struct record_options *options,
                             struct sampler *sampler, struct channel_listener *listener,
                             const struct launch_plan *plan);

/* The program has run since `time`: from here on the file is a recording. */
void recording_start(struct recording *recording, uint64_t time);

/* Deals with all that has happened. */
void recording_round(struct recording *recording);

/* How long the next round can wait, in nanoseconds. */
uint64_t recording_patience(const struct recording *recording);

/* The duration is over, or the file cannot be written any more. */
bool recording_should_close(const struct recording *recording);

struct record_progress recording_progress(const struct recording *recording);

/* Stops sampling and completes the file. After a failure, what was written stays readable. */
struct error *recording_close(struct recording *recording);

/* One that was never started leaves no file. */
void recording_free(struct recording *recording);
