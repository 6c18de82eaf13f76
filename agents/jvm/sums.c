#include "sums.h"

#include <unistd.h>

#include "base/alloc.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static struct sums_slot *slot_of(struct sums *sums, const struct sender_activity *activity)
{
    uint64_t hash = (uintptr_t)activity->name * GOLDEN_RATIO;
    hash = (hash ^ ((uint64_t)activity->tid << 32 | activity->path)) * GOLDEN_RATIO;
    return &sums->slots[hash >> (64 - SUMS_SLOT_BITS)];
}

void sums_add(struct sums *sums, struct sender_activity activity)
{
    static _Thread_local uint32_t tid;
    if (sums->is_closed)
        return;
    activity.tid = tid = tid ? tid : (uint32_t)gettid();
    struct sums_slot *slot = slot_of(sums, &activity);
    struct sender_activity *sum = &slot->sum;
    struct sender_activity evicted = {0};
    pthread_mutex_lock(&slot->lock);
    if (sum->count && sum->kind == activity.kind && sum->name == activity.name &&
        sum->path == activity.path && sum->tid == activity.tid) {
        sum->count += activity.count;
        sum->bytes += activity.bytes;
        sum->duration += activity.duration;
    } else {
        evicted = *sum;
        *sum = activity;
    }
    pthread_mutex_unlock(&slot->lock);
    if (evicted.count)
        sender_activity(sums->sender, &evicted, SENDER_PATIENT);
}

void sums_flush(struct sums *sums)
{
    /* The flush at exit must not return while another still holds a sum that it has not sent. */
    pthread_mutex_lock(&sums->flush_lock);
    for (size_t i = 0; i < COUNT_OF(sums->slots); i++) {
        struct sums_slot *slot = &sums->slots[i];
        pthread_mutex_lock(&slot->lock);
        struct sender_activity sum = slot->sum;
        slot->sum.count = 0;
        pthread_mutex_unlock(&slot->lock);
        if (sum.count)
            sender_activity(sums->sender, &sum, SENDER_PATIENT);
    }
    pthread_mutex_unlock(&sums->flush_lock);
}

void sums_close(struct sums *sums)
{
    sums->is_closed = true;
    sums_flush(sums);
}
