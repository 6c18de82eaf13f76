/* One recording under way: from the sampler's news to the file, round by round. */
#pragma once

#include "record/code_sweep.h"
#include "record/doze.h"
#include "record/gauge.h"
#include "record/helm.h"
#include "record/inbox.h"
#include "record/recorder.h"
#include "record/sample_taker.h"
#include "record/targets.h"
#include "record/wishes.h"

enum recording_phase {
    RECORDING_PAUSED,
    RECORDING_SAMPLING,
    RECORDING_CLOSED, /* processes are still followed, so that their files can be deleted */
};

struct recording {
    const struct record_options *options;
    struct sampler *sampler;
    struct channel_listener *listener; /* or NULL */
    struct store *store;
    struct journal journal;
    struct tracker tracker;
    struct sample_taker taker;
    struct inbox inbox;
    struct wishes wishes;
    struct gauge gauge;
    struct code_sweep sweep;
    struct doze doze;
    char *command;
    char *system;

    enum recording_phase phase;
    struct helm helm;
    struct tally tally;    /* since the last flush */
    uint64_t counted_time; /* up to which the tallies reach */
    struct cpu_time_record counted_cpu;
    uint64_t sampled_ns; /* in all tallies */
    uint64_t samples;
    uint64_t flush_time;
    uint64_t last_news_time;
};

/* Creates the file. The sampler and the listener stay the caller's. An attach has no plan. */
struct error *recording_open(struct recording *recording, const struct record_options *options,
                             struct sampler *sampler, struct channel_listener *listener,
                             const struct launch_plan *plan, struct targets *targets);

/* The program has run since `time`: from here on the file is a recording. */
void recording_start(struct recording *recording, uint64_t time);

/* Deals with all that has happened. */
void recording_round(struct recording *recording);

/*
 * For the helm. Counts time and CPU up to `time`, which is 0 for now. Returns that time, or the
 * last one if that is later.
 */
uint64_t recording_count(struct recording *recording, uint64_t time);

/* For the helm. Has all written that has been counted, and the errand run; fills in the rest. */
void recording_flush(struct recording *recording, struct errand errand);

/* How much time has been sampled by `time`, in all files. */
uint64_t recording_sampled_time(const struct recording *recording, uint64_t time);

/* How long the next round can wait, in nanoseconds. */
uint64_t recording_patience(const struct recording *recording);

/* The duration is over, or the file cannot be written any more. */
bool recording_should_close(const struct recording *recording);

struct record_progress recording_progress(const struct recording *recording);

/* Stops sampling and completes the file. After a failure, what was written stays readable. */
struct error *recording_close(struct recording *recording);

/* One that was never started leaves no file. */
void recording_free(struct recording *recording);
