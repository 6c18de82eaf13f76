#include "record/scribe.h"

#include <pthread.h>
#include <stdatomic.h>

#include "trace/writer.h"

struct parcels {
    VECTOR(struct parcel) waiting;
    bool no_more;
};

struct scribe {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    struct parcels parcels; /* under the lock */
    atomic_bool failed;
    _Atomic uint64_t bytes_written;

    struct trace_writer *writer;
    struct catalog catalog;
    struct native_namer *namer;
    struct error *failure;
};

static void write_batch(struct scribe *scribe, struct batch *batch)
{
    struct batch *names = catalog_take_batch(&scribe->catalog);
    scribe->failure = trace_writer_append(scribe->writer, (struct batch *[]){names, batch}, 2);
    scribe->failed = scribe->failure != NULL;
    scribe->bytes_written = trace_writer_size(scribe->writer);
    batch_free(names);
}

static void handle(struct scribe *scribe, const struct parcel *parcel)
{
    vector_each (request, &parcel->requests)
        native_namer_serve(scribe->namer, request);
    if (parcel->batch)
        write_batch(scribe, parcel->batch);
    if (parcel->segment_time) {
        catalog_begin_segment(&scribe->catalog);
        native_namer_begin_segment(scribe->namer);
        catalog_add(&scribe->catalog,
                    &(struct record){RECORD_SEGMENT, .segment = {parcel->segment_time}});
    }
}

static struct parcels wait_for_parcels(struct scribe *scribe)
{
    pthread_mutex_lock(&scribe->lock);
    while (!scribe->parcels.waiting.count && !scribe->parcels.no_more)
        pthread_cond_wait(&scribe->arrived, &scribe->lock);
    struct parcels taken = scribe->parcels;
    scribe->parcels = (struct parcels){0};
    pthread_mutex_unlock(&scribe->lock);
    return taken;
}

static void *run(void *argument)
{
    struct scribe *scribe = argument;
    for (bool no_more = false; !no_more;) {
        struct parcels parcels = wait_for_parcels(scribe);
        vector_each (parcel, &parcels.waiting) {
            if (!scribe->failure)
                handle(scribe, parcel);
            vector_free(&parcel->requests);
            if (parcel->batch)
                batch_free(parcel->batch);
        }
        vector_free(&parcels.waiting);
        no_more = parcels.no_more;
    }
    return NULL;
}

static void scribe_free(struct scribe *scribe)
{
    native_namer_free(scribe->namer);
    catalog_free(&scribe->catalog);
    trace_writer_free(scribe->writer);
    free(scribe);
}

struct error *scribe_start(int descriptor, struct scribe **result)
{
    struct trace_writer *writer;
    TRY(trace_writer_open(descriptor, &writer));
    struct scribe *scribe = allocate(sizeof *scribe);
    *scribe = (struct scribe){
        .lock = PTHREAD_MUTEX_INITIALIZER, .arrived = PTHREAD_COND_INITIALIZER, .writer = writer};
    catalog_init(&scribe->catalog, CATALOG_EVEN);
    scribe->namer = native_namer_new(&scribe->catalog);
    int number = pthread_create(&scribe->thread, NULL, run, scribe);
    if (number) {
        scribe_free(scribe);
        return error_with_fix(error_from_errno(number, "cannot start a thread"),
                              "Raise the limit on processes (ulimit -u).");
    }
    pthread_setname_np(scribe->thread, "jitsight-scribe");
    *result = scribe;
    return NULL;
}

void scribe_send(struct scribe *scribe, struct parcel *parcel)
{
    pthread_mutex_lock(&scribe->lock);
    vector_push(&scribe->parcels.waiting, *parcel);
    pthread_mutex_unlock(&scribe->lock);
    pthread_cond_signal(&scribe->arrived);
    *parcel = (struct parcel){0};
}

bool scribe_has_failed(const struct scribe *scribe)
{
    return scribe->failed;
}

uint64_t scribe_bytes_written(const struct scribe *scribe)
{
    return scribe->bytes_written;
}

struct error *scribe_finish(struct scribe *scribe)
{
    pthread_mutex_lock(&scribe->lock);
    scribe->parcels.no_more = true;
    pthread_mutex_unlock(&scribe->lock);
    pthread_cond_signal(&scribe->arrived);
    pthread_join(scribe->thread, NULL);
    struct error *failure = scribe->failure;
    scribe_free(scribe);
    return failure;
}
