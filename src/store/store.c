#include "store/store.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/vector.h"
#include "store/file_copy.h"
#include "store/file_series.h"
#include "store/output_file.h"
#include "trace/chunk.h"
#include "trace/reader.h"
#include "trace/writer.h"

/* With every batch, these records would be a tenth of the file. */
#define OVERHEAD_INTERVAL (5 * SECOND)

/* For a heading and an END record, but for the command. */
#define HEADING_BYTES (2 * KIB)

#define SNAPSHOT_INFIX "snapshot-"
#define SNAPSHOT_FIX "Choose another path."

struct stored_segment {
    uint64_t size;
    struct tally tally;
};

struct store {
    struct store_options options;
    char *path;
    struct output_file file;
    bool is_file;
    bool has_failed;
    uint64_t first_number; /* of rotated files */
    uint64_t number;
    struct trace_writer *writer;
    struct run_record run; /* its time is 0 unless the file has it */
    VECTOR(struct stored_segment) segments;
    uint64_t time; /* of the last entry */
    uint64_t overhead_time;
};

static struct error *open_file(struct store *store)
{
    const char *output = store->options.path;
    free(store->path);
    store->path =
        store->options.rotates ? file_series_path(output, "", store->number) : text_copy(output);
    TRY(output_file_open(store->path, &store->file));
    struct error *error = store->writer ? trace_write_header(store->file.descriptor)
                                        : trace_writer_open(store->file.descriptor, &store->writer);
    if (error)
        return error_with_context(error_with_fix(error, "Choose another file with -o."), "'%s'",
                                  store->path);
    trace_writer_switch(store->writer, store->file.descriptor);
    store->segments.count = 0;
    store->run.time = 0;
    store_begin_segment(store);
    return NULL;
}

static struct error *open_first_file(struct store *store)
{
    const struct store_options *options = &store->options;
    if ((options->ring_size || options->rotates) && output_file_is_stream(options->path))
        return error_with_fix(
            error_new("a ring and rotation need a file, and '%s' is none", options->path),
            "Name a file with -o.");
    if (options->rotates)
        store->number = store->first_number = file_series_next(options->path, "");
    TRY(open_file(store));
    store->is_file = store->file.created;
    return NULL;
}

struct error *store_open(const struct store_options *options, struct store **store)
{
    struct store *opened = allocate(sizeof *opened);
    *opened = (struct store){.options = *options, .file.descriptor = -1};
    struct error *error = open_first_file(opened);
    if (error)
        store_free(opened);
    else
        *store = opened;
    return error;
}

void store_commit(struct store *store, const struct run_record *run)
{
    output_file_commit(&store->file);
    store->run = *run;
}

bool store_is_file(const struct store *store)
{
    return store->is_file;
}

static uint64_t size_of_first(const struct store *store, size_t count)
{
    uint64_t size = TRACE_HEADER_BYTES;
    for (size_t i = 0; i < count; i++)
        size += store->segments.items[i].size;
    return size;
}

uint64_t store_size(const struct store *store)
{
    return size_of_first(store, store->segments.count);
}

/* A file without any sampling is one instant long. */
static struct tally sum_up(const struct store *store)
{
    struct tally sum = {0};
    vector_each (segment, &store->segments)
        tally_add(&sum, &segment->tally);
    if (!sum.start)
        sum.start = sum.end = store->time;
    return sum;
}

static struct batch *make_heading(struct store *store, bool with_overhead)
{
    struct batch *heading = batch_new();
    struct tally sum = sum_up(store);
    if (store->run.time != sum.start) {
        store->run.time = sum.start;
        store->run.wall_time = clock_read(CLOCK_REALTIME) - (clock_now() - sum.start);
        batch_add(heading, &(struct record){RECORD_RUN, .run = store->run});
    }
    tally_write_cpu_time(&sum, heading);
    if (!with_overhead)
        return heading;
    tally_write_overhead(&sum, heading);
    if (store->options.ring_size) {
        overhead_write_value(heading, "ring_size", "bytes", store->options.ring_size);
        overhead_write_value(heading, "ring_use", "bytes", store_size(store));
    }
    store->overhead_time = store->time;
    return heading;
}

static struct error *pack(struct store *store, bool with_overhead, struct batch *names,
                          struct batch *batch)
{
    struct batch *batches[] = {make_heading(store, with_overhead), names, batch};
    struct error *error = trace_writer_pack(store->writer, batches, batch ? COUNT_OF(batches) : 1);
    batch_free(batches[0]);
    return error;
}

static struct error *drop_segments(struct store *store, size_t count)
{
    CLEANUP(file_copy_free) struct file_copy copy = {.descriptor = -1};
    TRY(file_copy_make(store->file.descriptor, size_of_first(store, count), store_size(store),
                       store->path, &copy));
    TRY(file_copy_publish(&copy, store->path));
    int replaced = store->file.descriptor;
    store->file.descriptor = copy.descriptor;
    copy.descriptor = replaced;
    trace_writer_switch(store->writer, store->file.descriptor);
    store->segments.count -= count;
    memmove(store->segments.items, store->segments.items + count,
            store->segments.count * sizeof *store->segments.items);
    store->run.time = 0;
    return NULL;
}

/* For what has been packed. The newest segment stays, whatever its size. */
static struct error *make_room(struct store *store)
{
    uint64_t size = store_size(store) + trace_writer_packed(store->writer) + HEADING_BYTES +
                    strlen(store->run.command);
    size_t count = 0;
    while (size > store->options.ring_size && count + 1 < store->segments.count)
        size -= store->segments.items[count++].size;
    if (!count)
        return NULL;
    TRY(drop_segments(store, count));
    return pack(store, true, NULL, NULL);
}

static struct error *write_entry(struct store *store, const struct store_entry *entry)
{
    uint64_t start = clock_now();
    store->time = entry->time;
    tally_add(&vector_last(&store->segments).tally, &entry->tally);
    bool is_due = entry->tally.measures[MEASURE_UNWIND].count &&
                  entry->time - store->overhead_time >= OVERHEAD_INTERVAL;
    TRY(pack(store, entry->is_thorough || is_due, entry->names, entry->batch));
    if (store->options.ring_size)
        TRY(make_room(store));
    struct stored_segment *segment = &vector_last(&store->segments);
    size_t size = trace_writer_packed(store->writer);
    TRY(trace_writer_write(store->writer));
    segment->size += size;
    measure_add(&segment->tally.measures[MEASURE_WRITE], clock_now() - start);
    return NULL;
}

struct error *store_write(struct store *store, const struct store_entry *entry)
{
    struct error *error = write_entry(store, entry);
    store->has_failed |= error != NULL;
    return error;
}

/* Only a ring has to tell its segments apart. */
void store_begin_segment(struct store *store)
{
    if (store->options.ring_size || !store->segments.count)
        vector_resize(&store->segments, store->segments.count + 1);
}

bool store_segment_is_full(const struct store *store)
{
    return store->options.ring_size &&
           vector_last(&store->segments).size >= store->options.ring_size / SEGMENTS_IN_RING;
}

struct error *store_clear(struct store *store)
{
    TRY(drop_segments(store, store->segments.count));
    store_begin_segment(store);
    return NULL;
}

static struct error *write_end(struct store *store, int descriptor)
{
    struct batch *batch = batch_new();
    batch_add(batch, &(struct record){RECORD_END, .end = {sum_up(store).end}});
    trace_writer_switch(store->writer, descriptor);
    struct error *error = trace_writer_append(store->writer, &batch, 1);
    trace_writer_switch(store->writer, store->file.descriptor);
    batch_free(batch);
    return error;
}

struct error *store_close(struct store *store)
{
    if (store->file.descriptor < 0)
        return NULL;
    struct error *ending = store->has_failed ? NULL : write_end(store, store->file.descriptor);
    struct error *closing = output_file_close(&store->file);
    if (!ending)
        return closing;
    error_free(closing);
    return ending;
}

struct error *store_rotate(struct store *store)
{
    TRY(store_close(store));
    store->number++;
    struct error *error = open_file(store);
    if (error) {
        output_file_abandon(&store->file);
        free(store->path);
        store->path = file_series_path(store->options.path, "", store->number - 1);
        return error;
    }
    output_file_commit(&store->file);
    uint64_t keep = store->options.keep;
    if (keep && store->number - store->first_number >= keep) {
        AUTO_FREE char *oldest = file_series_path(store->options.path, "", store->number - keep);
        unlink(oldest);
    }
    return NULL;
}

static struct error *check_snapshot_path(const struct store *store, const char *path, bool *exists)
{
    struct stat theirs;
    struct stat ours;
    *exists = lstat(path, &theirs) == 0;
    if (!*exists)
        return NULL;
    if (!S_ISREG(theirs.st_mode) || (theirs.st_size && !trace_is_recording(path)))
        return error_new("'%s' exists, and is not a recording", path);
    if (fstat(store->file.descriptor, &ours) == 0 && ours.st_dev == theirs.st_dev &&
        ours.st_ino == theirs.st_ino)
        return error_new("'%s' is the file that is being recorded to", path);
    return NULL;
}

static struct error *write_snapshot(struct store *store, const char *path)
{
    bool exists;
    TRY(check_snapshot_path(store, path, &exists));
    CLEANUP(file_copy_free) struct file_copy copy = {.descriptor = -1};
    TRY(file_copy_make(store->file.descriptor, TRACE_HEADER_BYTES, store_size(store), path, &copy));
    TRY(write_end(store, copy.descriptor));
    AUTO_FREE char *old = text_format("%s.old", path);
    bool has_old;
    if (exists)
        TRY(check_snapshot_path(store, old, &has_old));
    if (exists && rename(path, old) != 0)
        return error_from_errno(errno, "cannot keep the earlier '%s'", path);
    return file_copy_publish(&copy, path);
}

struct error *store_snapshot(struct store *store, char **path)
{
    const char *output = store->options.path;
    if (!*path)
        *path = file_series_path(output, SNAPSHOT_INFIX, file_series_next(output, SNAPSHOT_INFIX));
    return error_with_fix(write_snapshot(store, *path), SNAPSHOT_FIX);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

void store_free(struct store *store)
{
    if (store->file.descriptor >= 0)
        output_file_abandon(&store->file);
    trace_writer_free(store->writer);
    vector_free(&store->segments);
    free(store->path);
    free(store);
}
