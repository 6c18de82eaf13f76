#include "record/scribe.h"

#include <pthread.h>
#include <stdatomic.h>

#include "record/control_socket.h"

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
    _Atomic uint64_t file_size;
    _Atomic uint32_t full_segments;
    _Atomic uint32_t snapshots_waiting;
    _Atomic uint32_t snapshots_saved;

    struct store *store;
    uint32_t segment;
    struct catalog catalog;
    struct native_namer *namer;
    struct source_keeper sources;
    struct error *failure;
};

void parcel_free(struct parcel *parcel)
{
    vector_each (source, &parcel->sources)
        free(source->path);
    vector_free(&parcel->sources);
    vector_free(&parcel->requests);
    vector_free(&parcel->neighbours);
    batch_free(parcel->batch);
    *parcel = (struct parcel){0};
}

static struct error *write_batch(struct scribe *scribe, const struct parcel *parcel)
{
    const struct errand *errand = &parcel->errand;
    struct store_entry entry = {
        .names = catalog_take_batch(&scribe->catalog),
        .batch = parcel->batch,
        .tally = errand->tally,
        .time = errand->time,
        .is_thorough = errand->kind != ERRAND_WRITE && errand->kind != ERRAND_SEGMENT,
    };
    struct error *error = store_write(scribe->store, &entry);
    batch_free(entry.names);
    scribe->file_size = store_size(scribe->store);
    if (store_segment_is_full(scribe->store))
        scribe->full_segments = scribe->segment + 1;
    return error;
}

static struct error *begin_segment(struct scribe *scribe, const struct errand *errand)
{
    catalog_add(&scribe->catalog, &(struct record){RECORD_SEGMENT, .segment = {errand->time}});
    catalog_begin_segment(&scribe->catalog);
    native_namer_begin_segment(scribe->namer);
    source_keeper_reset(&scribe->sources);
    scribe->segment++;
    if (errand->kind == ERRAND_CLEAR)
        return store_clear(scribe->store);
    if (errand->kind == ERRAND_ROTATE)
        return store_rotate(scribe->store);
    store_begin_segment(scribe->store);
    return NULL;
}

static struct error *handle(struct scribe *scribe, const struct parcel *parcel)
{
    vector_each (request, &parcel->requests)
        native_namer_serve(scribe->namer, request);
    vector_each (pair, &parcel->neighbours)
        native_namer_restore_tail_calls(scribe->namer, *pair);
    vector_each (request, &parcel->sources)
        source_keeper_serve(&scribe->sources, request);
    if (!parcel->batch)
        return NULL;
    TRY(write_batch(scribe, parcel));
    return errand_starts_segment(parcel->errand.kind) ? begin_segment(scribe, &parcel->errand)
                                                      : NULL;
}

/* A snapshot that fails is the asker's loss, and not the recording's. */
static void finish_errand(struct scribe *scribe, struct errand *errand)
{
    struct error *error = NULL;
    if (errand->kind == ERRAND_SNAPSHOT && !scribe->failure)
        error = error_with_context(store_snapshot(scribe->store, &errand->path),
                                   "no snapshot was saved");
    scribe->snapshots_saved += errand->kind == ERRAND_SNAPSHOT && !scribe->failure && !error;
    scribe->snapshots_waiting -= errand->kind == ERRAND_SNAPSHOT;
    if (errand->client >= 0)
        control_answer(errand->client, scribe->failure ? scribe->failure : error, errand->path);
    else if (error)
        catalog_problem(&scribe->catalog,
                        &(struct problem){PROBLEM_NOTE, error->cause, error->fix});
    error_free(error);
    free(errand->path);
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
                scribe->failure = handle(scribe, parcel);
            scribe->failed = scribe->failure != NULL;
            if (parcel->batch)
                finish_errand(scribe, &parcel->errand);
            parcel_free(parcel);
        }
        vector_free(&parcels.waiting);
        no_more = parcels.no_more;
    }
    return NULL;
}

static void scribe_free(struct scribe *scribe)
{
    native_namer_free(scribe->namer);
    source_keeper_reset(&scribe->sources);
    catalog_free(&scribe->catalog);
    free(scribe);
}

struct error *scribe_start(struct store *store, enum source_keeping sources, uint64_t ring_size,
                           struct scribe **result)
{
    struct scribe *scribe = allocate(sizeof *scribe);
    *scribe = (struct scribe){
        .lock = PTHREAD_MUTEX_INITIALIZER, .arrived = PTHREAD_COND_INITIALIZER, .store = store};
    catalog_init(&scribe->catalog, CATALOG_EVEN);
    source_keeper_init(&scribe->sources, &scribe->catalog, sources, ring_size);
    scribe->namer = native_namer_new(&scribe->catalog, &scribe->sources);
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
    scribe->snapshots_waiting += parcel->batch && parcel->errand.kind == ERRAND_SNAPSHOT;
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

uint64_t scribe_file_size(const struct scribe *scribe)
{
    return scribe->file_size;
}

bool scribe_is_saving(const struct scribe *scribe)
{
    return scribe->snapshots_waiting > 0;
}

uint32_t scribe_snapshots_saved(const struct scribe *scribe)
{
    return scribe->snapshots_saved;
}

bool scribe_segment_is_full(const struct scribe *scribe, uint32_t segment)
{
    return scribe->full_segments > segment;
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
