#include "sampler/perf_attach.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "target/permissions.h"
#include "target/procfs.h"
#include "target/task_rights.h"

/*
 * A new thread lacks events only if its parent still did, so each pass covers one more generation.
 * The limit is for programs that never stop starting threads, which by then all inherit.
 */
#define MOST_PASSES 8
/* A further process must not take those that the recording of the others needs. */
#define SPARE_DESCRIPTORS 64

struct attachment {
    struct perf_merge *merge;
    struct perf_event_attr for_samples;
    struct perf_event_attr for_news;
    VECTOR(pid_t) pending;
    struct map seen;
    size_t followed;
    bool has_company; /* other processes are followed already */
};

static void attachment_free(struct attachment *attachment)
{
    vector_free(&attachment->pending);
    map_free(&attachment->seen);
}

static void list_new_threads(struct attachment *attachment, pid_t pid)
{
    attachment->pending.count = 0;
    struct id_vector threads = {0};
    procfs_threads(pid, &threads);
    vector_each (tid, &threads.ids) {
        if (!map_get(&attachment->seen, *tid)) {
            map_put(&attachment->seen, *tid, true);
            vector_push(&attachment->pending, *tid);
        }
    }
    vector_free(&threads.ids);
}

/* Descriptors are given out from the lowest free one up, so the latest shows how many are left. */
static bool is_short_of_descriptors(const struct perf_merge *merge)
{
    const struct perf_stream *last = &vector_last(&merge->streams);
    struct rlimit limit;
    return last->writers.count && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)vector_last(&last->writers) + SPARE_DESCRIPTORS >= limit.rlim_cur;
}

/* 0 or an errno. */
static int follow_thread(struct attachment *attachment, pid_t tid)
{
    if (attachment->has_company && is_short_of_descriptors(attachment->merge))
        return EMFILE;
    vector_each (stream, &attachment->merge->streams) {
        int number = perf_stream_follow(
            stream, stream->carries_samples ? &attachment->for_samples : &attachment->for_news,
            tid);
        if (number)
            return number;
    }
    attachment->followed++;
    return 0;
}

/* The kernel has more than one answer for a thread that ends while it is given an event. */
static bool has_ended(pid_t tid, int number)
{
    struct task_rights status;
    return number == ESRCH || !task_rights_read(tid, &status) || status.ended;
}

static struct error *explain(const struct attachment *attachment, pid_t pid, int number)
{
    if (number == EMFILE) {
        size_t threads = MAX(attachment->seen.count, 1);
        return error_with_fix(
            error_from_errno(number, "cannot follow the %zu threads of process %d", threads, pid),
            "They need %zu descriptors: raise the limit on open files (ulimit -n) %s that.",
            (threads + 1) * attachment->merge->streams.count,
            attachment->has_company ? "by" : "above");
    }
    TRY(permissions_check_process(pid));
    return error_from_errno(number, "cannot sample process %d", pid);
}

static struct error *attach(struct perf_merge *merge, const struct perf_request *request, pid_t pid)
{
    CLEANUP(attachment_free)
    struct attachment attachment = {
        .merge = merge,
        .has_company = vector_last(&merge->streams).writers.count > 0,
        .for_samples = perf_attributes_for_samples(request),
        .for_news = perf_attributes_for_news(request),
    };
    if (request->before_exec) {
        int number = follow_thread(&attachment, pid);
        return number ? explain(&attachment, pid, number) : NULL;
    }
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        list_new_threads(&attachment, pid);
        if (!attachment.pending.count)
            break;
        merge->may_repeat |= pass > 0;
        vector_each (tid, &attachment.pending) {
            int number = follow_thread(&attachment, *tid);
            if (number == EMFILE || (number && !has_ended(*tid, number)))
                return explain(&attachment, pid, number);
        }
    }
    return attachment.followed ? NULL : explain(&attachment, pid, ESRCH);
}

struct error *perf_attach(struct perf_merge *merge, const struct perf_request *request, pid_t pid)
{
    VECTOR(size_t) earlier = {0};
    vector_each (stream, &merge->streams)
        vector_push(&earlier, stream->writers.count);
    struct error *error = attach(merge, request, pid);
    for (size_t i = 0; error && i < earlier.count; i++) {
        struct perf_stream *stream = &merge->streams.items[i];
        while (stream->writers.count > earlier.items[i])
            close(stream->writers.items[--stream->writers.count]);
    }
    vector_free(&earlier);
    return error;
}
