#include "runtime/dotnet/census.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "runtime/dotnet/diagnostics.h"
#include "runtime/dotnet/methods.h"
#include "runtime/dotnet/settings.h"
#include "runtime/dotnet/stubs.h"

#define READS_IN_POLL 64
#define READS_AT_ONCE 8192
#define RUNDOWN_PATIENCE (10 * SECOND)
/* The runtime keeps the whole rundown until it is complete. It takes only what it needs. */
#define RUNDOWN_MEGABYTES 256
#define SUSPECT_LIMIT 65536

enum rundown_phase {
    RUNDOWN_UNASKED,
    RUNDOWN_ARRIVING,
    RUNDOWN_WHOLE,
    RUNDOWN_FAILED,
};

struct suspect {
    uint64_t address;
    uint64_t time;
};

struct dotnet_census {
    struct runtime_host *host;
    struct dotnet_methods *methods;
    enum rundown_phase phase;
    struct spool spool;
    struct nettrace *reader;
    VECTOR(struct suspect) suspects;
    struct map suspected; /* the same, by address */
};

struct dotnet_census *dotnet_census_new(struct runtime_host *host)
{
    struct dotnet_census *census = allocate_zeroed(1, sizeof *census);
    census->host = host;
    census->methods = dotnet_methods_new(host, !dotnet_process_writes_code(host->process->pid));
    return census;
}

void dotnet_census_take(struct dotnet_census *census, const struct nettrace_event *event)
{
    dotnet_methods_take(census->methods, event);
}

static void take_listed(void *context, const struct nettrace_event *event)
{
    if (event->id & RUNDOWN_EVENT)
        dotnet_census_take(context, event);
}

static void ignore_order(void *context, uint64_t time)
{
    (void)context;
    (void)time;
}

/* Takes the reason, if it is a failure. */
static void end_rundown(struct dotnet_census *census, struct error *error)
{
    if (census->phase == RUNDOWN_ARRIVING) {
        spool_close(&census->spool);
        nettrace_free(census->reader);
    }
    census->phase = error ? RUNDOWN_FAILED : RUNDOWN_WHOLE;
    if (!error)
        return;
    AUTO_FREE char *cause = text_format(".NET (pid %d) did not list all the code that it had: %s",
                                        census->host->process->pid, error->cause);
    census->host->note(census->host, cause,
                       "Attach again and for longer, or start the program under jitsight record.");
    error_free(error);
}

void dotnet_census_begin(struct dotnet_census *census)
{
    if (census->phase != RUNDOWN_UNASKED)
        return;
    /* A session ends when a write fails, so it must have events in case we die before its stop. */
    struct event_choice choice = {KEYWORD_GC, LEVEL_INFORMATIONAL, .wants_rundown = true,
                                  .buffer_megabytes = RUNDOWN_MEGABYTES};
    struct error *error = diagnostics_start(census->host->process, &choice, &census->spool);
    if (error) {
        end_rundown(census, error);
        return;
    }
    spool_ask_for_end(&census->spool);
    census->reader = nettrace_new((struct nettrace_sink){take_listed, ignore_order, census});
    census->phase = RUNDOWN_ARRIVING;
}

static void read_rundown(struct dotnet_census *census, uint64_t patience, unsigned reads)
{
    if (census->phase != RUNDOWN_ARRIVING)
        return;
    bool is_over = spool_await_end(&census->spool, patience);
    size_t size;
    struct error *error = spool_feed(&census->spool, census->reader, reads, &size);
    if (!error && nettrace_lost(census->reader))
        error = error_new("it dropped a part of the list");
    if (error || nettrace_has_ended(census->reader))
        end_rundown(census, error);
    else if (is_over && !size)
        end_rundown(census, error_new("the list was cut off"));
}

void dotnet_census_await(struct dotnet_census *census)
{
    read_rundown(census, RUNDOWN_PATIENCE, READS_AT_ONCE);
    dotnet_methods_settle(census->methods, 0);
}

void dotnet_census_suspect_stub(struct dotnet_census *census, uint64_t address, uint64_t time)
{
    if (census->suspects.count == SUSPECT_LIMIT || map_get(&census->suspected, address))
        return;
    map_put(&census->suspected, address, true);
    vector_push(&census->suspects, (struct suspect){address, time});
}

/* As an untimed load, it gives way to any method that has been announced there meanwhile. */
static void name_stub(const struct dotnet_census *census, const struct suspect *suspect)
{
    struct code_event event = {.kind = CODE_LOADED,
                               .flags = CODE_EVENT_UNTIMED,
                               .time = suspect->time,
                               .since = suspect->time,
                               .code = dotnet_unannounced_stub_new(suspect->address),
                               .address = suspect->address};
    census->host->code.take(census->host->code.context, &event);
}

/* Code that is new has no name yet either, so only time tells that it was a stub. */
static void settle_suspects(struct dotnet_census *census, uint64_t time)
{
    size_t kept = 0;
    vector_each (suspect, &census->suspects) {
        if (suspect->time < time) {
            name_stub(census, suspect);
            map_remove(&census->suspected, suspect->address);
        } else {
            census->suspects.items[kept++] = *suspect;
        }
    }
    census->suspects.count = kept;
}

void dotnet_census_settle(struct dotnet_census *census, uint64_t time, bool has_gap)
{
    bool is_last = time == UINT64_MAX;
    read_rundown(census, 0, is_last ? READS_AT_ONCE : READS_IN_POLL);
    if (census->phase == RUNDOWN_ARRIVING && is_last)
        end_rundown(census, error_new("the recording ended first"));
    if (census->phase != RUNDOWN_ARRIVING)
        dotnet_methods_settle(census->methods, census->phase != RUNDOWN_UNASKED ? time : 0);
    if (census->phase == RUNDOWN_WHOLE && !has_gap)
        settle_suspects(census, time);
}

void dotnet_census_free(struct dotnet_census *census)
{
    if (!census)
        return;
    if (census->phase == RUNDOWN_ARRIVING)
        end_rundown(census, NULL);
    dotnet_methods_free(census->methods);
    vector_free(&census->suspects);
    map_free(&census->suspected);
    free(census);
}
