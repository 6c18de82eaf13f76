#include "sampler/perf_stream.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler/perf_attributes.h"

#define WAKE_UPS_PER_SAMPLE_RING 4

int perf_open_event(const struct perf_event_attr *attributes, pid_t tid, int cpu)
{
    /* The kernel may write to `size`. */
    struct perf_event_attr copy = *attributes;
    return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_stream_open(struct perf_stream *stream, int cpu, bool carries_samples, size_t size)
{
    /* Any news wakes the recorder, since a brief process must be looked at while it lives. */
    struct perf_event_attr attributes =
        perf_attributes_for_ring(carries_samples ? size / WAKE_UPS_PER_SAMPLE_RING : 1);
    *stream = (struct perf_stream){.cpu = cpu, .carries_samples = carries_samples};
    stream->owner = perf_open_event(&attributes, 0, cpu);
    return stream->owner >= 0 && perf_ring_map(&stream->ring, stream->owner, size) ? 0 : errno;
}

int perf_stream_follow(struct perf_stream *stream, const struct perf_event_attr *attributes,
                       pid_t tid)
{
    int writer = perf_open_event(attributes, tid, stream->cpu);
    if (writer < 0)
        return errno;
    vector_push(&stream->writers, writer);
    return ioctl(writer, PERF_EVENT_IOC_SET_OUTPUT, stream->owner) == 0 ? 0 : errno;
}

void perf_stream_enable(const struct perf_stream *stream, bool enabled)
{
    vector_each (writer, &stream->writers)
        ioctl(*writer, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t perf_stream_count_lost(const struct perf_stream *stream)
{
    uint64_t lost = 0;
    vector_each (writer, &stream->writers) {
        struct {
            uint64_t value;
            uint64_t lost;
        } counts;
        if (read(*writer, &counts, sizeof counts) == sizeof counts)
            lost += counts.lost;
    }
    return lost;
}

void perf_stream_close(struct perf_stream *stream)
{
    vector_each (writer, &stream->writers)
        close(*writer);
    vector_free(&stream->writers);
    perf_ring_unmap(&stream->ring);
    close_descriptor_at(&stream->owner);
    map_free(&stream->speakers);
}
