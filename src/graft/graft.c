#include "graft/graft.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "graft/graft_scion.h"
#include "import/import.h"
#include "store/file_copy.h"
#include "trace/writer.h"

#define BATCH_BYTES (4 * MIB)

struct graft {
    struct graft_stock stock;
    struct graft_scion *scion;
    struct file_copy copy;
    struct trace_writer *writer;
    struct batch *batch;
};

static void graft_free(struct graft *graft)
{
    if (graft->scion)
        graft_scion_free(graft->scion);
    graft_stock_free(&graft->stock);
    file_copy_free(&graft->copy);
    trace_writer_free(graft->writer);
    batch_free(graft->batch);
}

static struct error *flush(struct graft *graft)
{
    struct error *error = trace_writer_append(graft->writer, &graft->batch, 1);
    batch_free(graft->batch);
    graft->batch = batch_new();
    return error;
}

/* The samples of a waiting thread come in runs, of which a part may be replaced. */
static void copy_sample(struct graft *graft, struct sample_record rest, uint64_t replaced_event)
{
    uint64_t period = rest.period ? rest.period : graft->stock.event.period;
    for (uint64_t left = rest.repeats + 1; left;) {
        bool is_replaced = graft_scion_covers(graft->scion, rest.thread, rest.time);
        struct record part = {RECORD_SAMPLE, .sample = rest};
        uint64_t count = 0;
        do {
            count++;
            rest.time += period;
        } while (count < left &&
                 graft_scion_covers(graft->scion, rest.thread, rest.time) == is_replaced);
        part.sample.repeats = count - 1;
        part.sample.event = is_replaced ? replaced_event : rest.event;
        batch_add(graft->batch, &part);
        left -= count;
    }
}

static struct error *copy_record(void *context, const struct record *record)
{
    struct graft *graft = context;
    const struct event_record *replaced = graft_scion_replaced_event(graft->scion);
    if (record->type == RECORD_SAMPLE && replaced && record->sample.event == graft->stock.event.id)
        copy_sample(graft, record->sample, replaced->id);
    else if (record->type != RECORD_END)
        batch_add(graft->batch, record);
    if (record->type == RECORD_EVENT && replaced)
        batch_add(graft->batch, &(struct record){RECORD_EVENT, .event = *replaced});
    return batch_size(graft->batch) < BATCH_BYTES ? NULL : flush(graft);
}

static struct error *write_both(struct graft *graft, const char *recording)
{
    TRY(file_copy_make(-1, 0, 0, recording, &graft->copy));
    /* The writer starts with a header of its own. */
    if (lseek(graft->copy.descriptor, 0, SEEK_SET) != 0)
        return error_from_errno(errno, "cannot write a copy");
    TRY(trace_writer_open(graft->copy.descriptor, &graft->writer));
    struct trace_health health;
    TRY(import_records(recording, (struct record_sink){copy_record, graft}, &health));
    TRY(flush(graft));
    struct batch *imported = graft_scion_batch(graft->scion);
    batch_add(imported, &(struct record){RECORD_END, .end = {graft->stock.end}});
    TRY(trace_writer_append(graft->writer, &imported, 1));
    if (fsync(graft->copy.descriptor) != 0)
        return error_from_errno(errno, "cannot write a copy");
    return file_copy_publish(&graft->copy, recording);
}

static struct error *graft_onto(const char *recording, const struct launch_import *import,
                                const struct pauses *pauses)
{
    CLEANUP(graft_free) struct graft graft = {.copy.descriptor = -1, .batch = batch_new()};
    AUTO_FREE char *path = realpath(recording, NULL);
    if (!path)
        return error_from_errno(errno, "cannot find it");
    TRY(graft_stock_read(path, &graft.stock));
    graft.scion = graft_scion_new(&graft.stock, pauses);
    /* The program may have left a link or a FIFO there. */
    struct stat status;
    struct error *failure = lstat(import->path, &status) == 0 && S_ISREG(status.st_mode)
                                ? graft_scion_import(graft.scion, import->path)
                                : error_new("it was not written");
    if (failure) {
        graft_scion_free(graft.scion);
        graft.scion = graft_scion_new(&graft.stock, pauses);
        AUTO_FREE char *cause =
            text_format("script frames are missing, since they come from %s: %s", import->title,
                        failure->cause);
        graft_scion_note(graft.scion, cause, import->fix);
        error_free(failure);
    }
    return write_both(&graft, path);
}

struct error *graft_import(const char *recording, const struct launch_import *import,
                           const struct pauses *pauses)
{
    return error_with_context(graft_onto(recording, import, pauses),
                              "'%s' is kept as it was recorded, without %s", recording,
                              import->title);
}
