#include "sampler/suspend_queue.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/file.h"

#define URGENT_BYTES (2 * MIB)
#define MOST_BYTES (64 * MIB)

struct queued_news {
    struct queued_news *next;
    struct news news;
    uint64_t reads_left;
    struct error note;
    uint64_t bytes[];
};

struct error *suspend_queue_init(struct suspend_queue *queue)
{
    *queue = (struct suspend_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .time = clock_now()};
    queue->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return queue->bell < 0 ? error_from_errno(errno, "cannot wait for samples") : NULL;
}

static struct queued_news *item_new(const struct news *news, const void *bytes, size_t size)
{
    struct queued_news *item = allocate(sizeof *item + size);
    *item = (struct queued_news){.news = *news, .reads_left = 1};
    if (size)
        memcpy(item->bytes, bytes, size);
    return item;
}

static struct queued_news *copy_sample(const struct news *news)
{
    const struct raw_sample *sample = &news->sample;
    struct queued_news *item = allocate(sizeof *item + sample->stack_size + sample->capture.size);
    uint8_t *bytes = (uint8_t *)item->bytes;
    *item = (struct queued_news){.news = *news, .reads_left = 1 + sample->repeats};
    if (sample->stack_size)
        memcpy(bytes, sample->stack, sample->stack_size);
    if (sample->capture.size)
        memcpy(bytes + sample->stack_size, sample->capture.bytes, sample->capture.size);
    item->news.sample.stack = bytes;
    item->news.sample.capture.bytes = bytes + sample->stack_size;
    item->news.sample.repeats = 0;
    return item;
}

static struct queued_news *copy_news(const struct news *news)
{
    struct queued_news *item;
    switch (news->kind) {
    case NEWS_SAMPLE:
        return copy_sample(news);
    case NEWS_MAPPING:
        item = item_new(news, news->mapping.path, strlen(news->mapping.path) + 1);
        item->news.mapping.path = (const char *)item->bytes;
        return item;
    case NEWS_EXEC:
    case NEWS_NAME:
        item = item_new(news, news->name, strlen(news->name) + 1);
        item->news.name = (const char *)item->bytes;
        return item;
    case NEWS_NOTE:
        item = item_new(news, NULL, 0);
        item->note.cause = text_copy(news->reason->cause);
        item->note.fix = text_copy(news->reason->fix);
        item->news.reason = &item->note;
        return item;
    default:
        return item_new(news, NULL, 0);
    }
}

static void list_append(struct news_list *list, struct news_list more)
{
    if (!more.first)
        return;
    *(list->first ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

static void list_drop_first(struct news_list *list)
{
    struct queued_news *item = list->first;
    list->first = item->next;
    free(item->note.cause);
    free(item->note.fix);
    free(item);
}

bool suspend_queue_add(struct suspend_queue *queue, const struct news *news)
{
    bool is_sample = news->kind == NEWS_SAMPLE;
    struct queued_news *item = copy_news(news);
    pthread_mutex_lock(&queue->lock);
    bool fits = !is_sample || queue->waiting_bytes < MOST_BYTES;
    if (fits) {
        item->news.time = queue->time = MAX(queue->time + 1, news->time);
        list_append(&queue->waiting, (struct news_list){item, item});
        queue->waiting_bytes +=
            sizeof *item + (is_sample ? news->sample.stack_size + news->sample.capture.size : 0);
    }
    bool rings = !queue->has_rung && (!is_sample || queue->waiting_bytes >= URGENT_BYTES);
    if (rings)
        queue->has_rung = eventfd_write(queue->bell, 1) == 0;
    pthread_mutex_unlock(&queue->lock);
    if (!fits)
        free(item);
    return fits;
}

void suspend_queue_reach(struct suspend_queue *queue, uint64_t time)
{
    pthread_mutex_lock(&queue->lock);
    queue->time = MAX(queue->time, time);
    pthread_mutex_unlock(&queue->lock);
}

uint64_t suspend_queue_begin_round(struct suspend_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    eventfd_t count;
    if (queue->has_rung)
        eventfd_read(queue->bell, &count);
    queue->has_rung = false;
    list_append(&queue->round, queue->waiting);
    queue->waiting = (struct news_list){0};
    queue->waiting_bytes = 0;
    uint64_t time = queue->time;
    pthread_mutex_unlock(&queue->lock);
    return time;
}

bool suspend_queue_next(struct suspend_queue *queue, struct news *news)
{
    if (queue->round.first && !queue->round.first->reads_left)
        list_drop_first(&queue->round);
    struct queued_news *item = queue->round.first;
    if (!item)
        return false;
    *news = item->news;
    item->reads_left--;
    /* The thread was held once, however many samples that gave. */
    if (news->kind == NEWS_SAMPLE)
        item->news.sample.held = 0;
    return true;
}

static uint64_t highest_sp(const struct queued_news *item, pid_t tid)
{
    uint64_t highest = 0;
    for (; item; item = item->next) {
        if (item->news.kind == NEWS_SAMPLE && item->news.tid == tid)
            highest = MAX(highest, item->news.sample.registers.value[X86_SP]);
    }
    return highest;
}

uint64_t suspend_queue_highest_later_sp(struct suspend_queue *queue, pid_t tid)
{
    uint64_t in_round = queue->round.first ? highest_sp(queue->round.first->next, tid) : 0;
    pthread_mutex_lock(&queue->lock);
    uint64_t waiting = highest_sp(queue->waiting.first, tid);
    pthread_mutex_unlock(&queue->lock);
    return MAX(in_round, waiting);
}

void suspend_queue_free(struct suspend_queue *queue)
{
    list_append(&queue->round, queue->waiting);
    while (queue->round.first)
        list_drop_first(&queue->round);
    close_descriptor_at(&queue->bell);
}
