#include "perf_data/jit_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "jit/jitdump.h"
#include "jit/perf_map.h"

#define PIECE_BYTES (64 * KIB)
#define FILE_LIMIT (2 * KIB * MIB)

struct reading {
    struct jit_file *file;
    int descriptor;
    uint64_t size;
    uint64_t offset;
    uint8_t piece[PIECE_BYTES];
};

static void hold(void *context, const struct code_event *event)
{
    struct jit_file *file = context;
    vector_push(&file->events, *event);
}

static size_t read_piece(struct reading *reading)
{
    size_t size = MIN(PIECE_BYTES, MIN(reading->size, FILE_LIMIT) - reading->offset);
    size = file_read_at(reading->descriptor, reading->offset, reading->piece, size);
    reading->offset += size;
    return size;
}

static void read_map(struct reading *reading)
{
    struct jit_file *file = reading->file;
    struct perf_map_reader reader = {0};
    for (size_t size; (size = read_piece(reading));)
        perf_map_feed(&reader, reading->piece, size, &(struct code_sink){hold, file});
    uint64_t bad = reader.bad_lines + perf_map_is_cut_off(&reader);
    if (bad)
        file->damage = error_new("skipped %" PRIu64 " bad or cut-off line%s of '%s'", bad,
                                 bad == 1 ? "" : "s", file->path);
    perf_map_reader_free(&reader);
}

/* As the kernel documents it for `time_zero` of struct perf_event_mmap_page. */
static uint64_t time_of_ticks(const struct perf_tick_rate *rate, uint64_t ticks)
{
    uint64_t remainder = ticks & ((UINT64_C(1) << rate->shift) - 1);
    return rate->zero + (ticks >> rate->shift) * rate->multiplier +
           (remainder * rate->multiplier >> rate->shift);
}

static void convert_times(struct jit_file *file, const struct perf_header *header, bool uses_tsc)
{
    const struct perf_event_attr *first =
        header->sources.count ? &header->sources.items[0].attributes : NULL;
    if (!first || !(first->sample_type & PERF_SAMPLE_TIME))
        return;
    file->is_timed = uses_tsc ? !first->use_clockid && header->ticks.multiplier
                              : first->use_clockid && first->clockid == CLOCK_MONOTONIC;
    for (size_t i = 0; uses_tsc && i < file->events.count; i++)
        file->events.items[i].time = time_of_ticks(&header->ticks, file->events.items[i].time);
}

static void read_dump(struct reading *reading, const struct perf_header *header)
{
    struct jit_file *file = reading->file;
    struct jitdump_reader reader = {0};
    for (size_t size; !reader.failure && (size = read_piece(reading));)
        jitdump_feed(&reader, reading->piece, size, &(struct code_sink){hold, file});
    uint64_t bad = reader.bad_records + jitdump_is_cut_off(&reader);
    if (reader.failure)
        file->damage = error_new("stopped reading '%s': %s", file->path, reader.failure->cause);
    else if (bad)
        file->damage = error_new("skipped %" PRIu64 " bad or cut-off record%s of '%s'", bad,
                                 bad == 1 ? "" : "s", file->path);
    else if (reader.bad_line_tables)
        file->damage =
            error_with_fix(error_new("some line tables of '%s' are damaged", file->path),
                           "That code has its name but no lines. Tell the JIT's makers.");
    convert_times(file, header, reader.uses_tsc);
    jitdump_reader_free(&reader);
}

struct jit_file jit_file_read(const struct perf_header *header, enum jit_file_kind kind,
                              const char *path)
{
    AUTO_FREE char *beside =
        header->folder ? text_format("%s%s", header->folder, path_basename(path)) : NULL;
    AUTO_CLOSE int descriptor = beside ? file_open_regular(-1, beside, 0) : -1;
    if (descriptor >= 0)
        path = beside;
    else
        descriptor = file_open_regular(-1, path, O_NOFOLLOW);
    struct jit_file file = {0};
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return file;
    file.path = text_copy(path);
    file.date = status.st_mtime;
    struct reading reading = {.file = &file, .descriptor = descriptor, .size = status.st_size};
    if (kind == JIT_FILE_MAP)
        read_map(&reading);
    else
        read_dump(&reading, header);
    if (reading.size > FILE_LIMIT && !file.damage)
        file.damage = error_new("read only the first %zu MiB of '%s'", FILE_LIMIT / MIB, path);
    return file;
}

void jit_file_free(struct jit_file *file)
{
    vector_each (event, &file->events)
        code_release(event->code);
    vector_free(&file->events);
    error_free(file->damage);
    free(file->path);
    *file = (struct jit_file){0};
}
