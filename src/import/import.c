#include "import/import.h"

#include "import/bare_jitdump.h"
#include "import/bare_perf_map.h"
#include "import/cpuprofile.h"
#include "import/folded.h"
#include "import/gecko/gecko.h"
#include "import/gunzip.h"
#include "import/mlpd/mlpd.h"
#include "import/perf_script.h"
#include "import/pprof.h"
#include "import/pprof_legacy.h"
#include "import/recording_census.h"
#include "import/text_source.h"
#include "profile/loader.h"
#include "trace/chunk.h"

/* The binary formats come first, and within each kind those that are surer to tell. */
static const struct importer *const importers[] = {
    &bare_jitdump_importer, &mlpd_importer,          &pprof_legacy_importer,
    &pprof_importer,        &gecko_importer,         &cpuprofile_importer,
    &perf_script_importer,  &bare_perf_map_importer, &folded_importer,
};

struct destination {
    struct record_sink sink;
    bool is_profile; /* and so is held to a profile's limits */
};

static struct error *take_record(void *loader, const struct record *record)
{
    return loader_add(loader, record);
}

static struct error *read_recording(struct source *source, struct destination to,
                                    struct trace_health *health)
{
    if (to.is_profile)
        TRY(recording_census_check(source));
    struct trace_reader *reader;
    TRY(trace_reader_over(source, &reader));
    struct error *error = NULL;
    for (struct record record; !error && trace_reader_next(reader, &record);)
        error = to.sink.take(to.sink.context, &record);
    if (!error)
        error = trace_reader_finish(reader, health);
    trace_reader_free(reader);
    return error;
}

static const struct importer *find_importer(const struct importer *extra, struct source **source)
{
    if (extra && extra->recognise(source_peek(*source, IMPORT_HEAD_BYTES)))
        return extra;
    bool is_decoded = false;
    for (size_t i = 0; i < COUNT_OF(importers); i++) {
        if (importers[i]->is_text && !is_decoded)
            *source = text_source_decode(*source);
        is_decoded = importers[i]->is_text;
        if (importers[i]->recognise(source_peek(*source, IMPORT_HEAD_BYTES)))
            return importers[i];
    }
    return NULL;
}

static struct error *read_source(const struct importer *extra, struct source **source,
                                 struct destination to, struct trace_health *health)
{
    struct cursor head = source_peek(*source, TRACE_MAGIC_BYTES);
    if (memcmp(head.at, TRACE_MAGIC, MIN(head.left, TRACE_MAGIC_BYTES)) == 0)
        return read_recording(*source, to, health);
    const struct importer *importer = find_importer(extra, source);
    if (!importer)
        return error_with_fix(
            error_new("'%s' is not a jitsight recording, nor a profile in a format that we read",
                      (*source)->name),
            "See 'jitsight help report' for the formats.");
    struct builder builder = {.sink = to.sink};
    struct error *error = importer->read(*source, &builder);
    struct error *failure = builder_finish(&builder);
    if (!failure)
        return error;
    error_free(error);
    return failure;
}

static struct error *read_path(const struct importer *extra, const char *path,
                               struct destination to, struct trace_health *health)
{
    struct source *source;
    TRY(source_open(path, &source));
    source = gunzip_if_packed(source);
    *health = (struct trace_health){0};
    struct error *error = read_source(extra, &source, to, health);
    /* A failure to read explains whatever the importer made of it. */
    struct error *failure = source_check(source);
    source_close(source);
    if (failure) {
        error_free(error);
        return failure;
    }
    return error;
}

struct error *import_records_with(const struct importer *extra, const char *path,
                                  struct record_sink sink, struct trace_health *health)
{
    TRY(read_path(extra, path, (struct destination){.sink = sink}, health));
    trace_health_warn(health, path);
    return NULL;
}

struct error *import_records(const char *path, struct record_sink sink, struct trace_health *health)
{
    return import_records_with(NULL, path, sink, health);
}

static struct error *load(struct profile *profile, const struct importer *extra, const char *path,
                          bool is_growing)
{
    struct loader *loader = loader_new(profile);
    struct trace_health health;
    struct destination to = {.sink = {take_record, loader}, .is_profile = true};
    struct error *error = read_path(extra, path, to, &health);
    if (!error) {
        if (is_growing)
            health.cut_off = false;
        else
            trace_health_warn(&health, path);
        error = loader_finish(loader, &health);
    }
    loader_free(loader);
    return error;
}

struct error *import_profile(struct profile *profile, const struct importer *extra,
                             const char *path)
{
    return load(profile, extra, path, false);
}

struct error *import_growing_profile(struct profile *profile, const char *path)
{
    return load(profile, NULL, path, true);
}
