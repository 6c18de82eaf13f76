/* News on its way from the tracer's thread to the recorder's, in order of time. */
#pragma once

#include <pthread.h>

#include "sampler/sampler.h"

struct queued_news;

struct news_list {
    struct queued_news *first;
    struct queued_news *last;
};

struct suspend_queue {
    pthread_mutex_t lock;
    int bell; /* readable when the news should not wait */
    bool has_rung;
    struct news_list waiting;
    size_t waiting_bytes;
    uint64_t time; /* no news will be earlier */

    /* The reader's own. */
    struct news_list round;
};

struct error *suspend_queue_init(struct suspend_queue *queue);

/*
 * Copies the news and all that it points to, apart from the reason of a loss. A time that is past,
 * such as 0, becomes the earliest that keeps the order. A sample is read 1 + `repeats` times. False
 * if there is no room for a sample.
 */
bool suspend_queue_add(struct suspend_queue *queue, const struct news *news);

/* All that happened before `time` has been added. */
void suspend_queue_reach(struct suspend_queue *queue, uint64_t time);

/* As in sampler.h. */
uint64_t suspend_queue_begin_round(struct suspend_queue *queue);
bool suspend_queue_next(struct suspend_queue *queue, struct news *news);
uint64_t suspend_queue_highest_later_sp(struct suspend_queue *queue, pid_t tid);

void suspend_queue_free(struct suspend_queue *queue);
