#include "runtime/dotnet/session.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "runtime/dotnet/events.h"
#include "runtime/dotnet/settings.h"
#include "runtime/dotnet/spool.h"
#include "runtime/fork.h"
#include "target/procfs.h"

/* A flood of events must not keep the recorder from its samples. */
#define READS_IN_POLL 64
#define READS_AT_END 8192
#define SEARCH_INTERVAL (10 * MILLISECOND)
/* A runtime makes the file before the socket, and both as soon as it starts. */
#define FILE_PATIENCE SECOND
#define SOCKET_PATIENCE (10 * SECOND)
/* The runtime writes what it has ten times a second, so after this nothing older is to come. */
#define QUIET_TIME SECOND
#define END_PATIENCE (2 * SECOND)

#define SOCKET_FIX                                                                         \
    "Start the program under jitsight record, with its environment and without EventPipe " \
    "settings of your own; or leave DOTNET_EnableDiagnostics unset."

enum phase {
    PHASE_SEARCHING,
    PHASE_READING,
    PHASE_OVER
};

struct dotnet_session {
    struct runtime_host *host;
    enum phase phase;
    char *path; /* or NULL */
    bool is_on_socket;
    bool wants_names;
    uint64_t start_time;
    uint64_t search_time;
    uint64_t news_time;
    struct spool spool;
    struct dotnet_events events;
    struct nettrace *reader;
};

struct dotnet_session *dotnet_session_new(struct runtime_host *host)
{
    struct dotnet_session *session = allocate_zeroed(1, sizeof *session);
    session->host = host;
    /* A file with a mere fork's pid is the next program's. */
    if (host->is_replay || fork_is_mere(host->process) ||
        dotnet_user_has_declined_events(host->tracing))
        session->phase = PHASE_OVER;
    session->path = dotnet_event_path(host->plan, host->process->inner_pid);
    session->start_time = clock_now();
    session->reader = nettrace_new(dotnet_events_init(&session->events, host));
    host->needs_polls = session->phase != PHASE_OVER;
    if (!host->plan && session->phase != PHASE_OVER)
        session->events.census = dotnet_census_new(host);
    return session;
}

/* Frees the error. */
static void note(struct runtime_host *host, const char *what, struct error *error)
{
    AUTO_FREE char *cause = text_format("%s: %s", what, error->cause);
    host->note(host, cause, error->fix ? error->fix : "");
    error_free(error);
}

static void give_up(struct dotnet_session *session, struct error *error)
{
    note(session->host, "the events of a .NET process are missing",
         error_with_fix(error, SOCKET_FIX));
    session->phase = PHASE_OVER;
    session->host->needs_polls = false;
}

static void begin_reading(struct dotnet_session *session, const char *method)
{
    static const enum activity_kind always[] = {ACTIVITY_GC, ACTIVITY_COMPILE, ACTIVITY_LOAD};
    static const enum activity_kind asked[] = {ACTIVITY_THROW, ACTIVITY_MONITOR};
    struct runtime_host *host = session->host;
    for (size_t i = 0; i < COUNT_OF(always); i++)
        host->cover(host, always[i], 0, method);
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        if (trace_request_has(&host->tracing->request, asked[i]))
            host->cover(host, asked[i], 0, method);
    }
    session->phase = PHASE_READING;
}

static bool open_file(struct dotnet_session *session)
{
    if (!session->path ||
        !spool_open_file(session->path, session->host->process->pid, &session->spool))
        return false;
    begin_reading(session, "EventPipe");
    return true;
}

static struct error *open_socket(struct dotnet_session *session, const char *method)
{
    struct event_choice choice = dotnet_event_choice(session->host->tracing);
    choice.keywords |= session->events.census ? KEYWORD_ENTRY_POINTS : 0;
    TRY(diagnostics_start(session->host->process, &choice, &session->spool));
    session->is_on_socket = true;
    begin_reading(session, method);
    return NULL;
}

struct error *dotnet_session_attach(struct dotnet_session *session)
{
    if (session->phase != PHASE_SEARCHING)
        return NULL;
    struct error *error = open_socket(session, "EventPipe");
    if (!error) {
        dotnet_census_begin(session->events.census);
        dotnet_census_await(session->events.census);
        return NULL;
    }
    if (dotnet_event_choice(session->host->tracing).wants_stacks) {
        session->phase = PHASE_OVER;
        return error_with_fix(error_with_context(error, "cannot trace .NET"), SOCKET_FIX);
    }
    give_up(session, error);
    return NULL;
}

struct dotnet_census *dotnet_session_census(const struct dotnet_session *session)
{
    return session->events.census;
}

void dotnet_session_want_names(struct dotnet_session *session)
{
    session->wants_names = true;
}

static void search(struct dotnet_session *session, uint64_t now)
{
    uint64_t waited = now - MIN(now, session->start_time);
    if (open_file(session) || (session->path && waited < FILE_PATIENCE) ||
        now < session->search_time + SEARCH_INTERVAL)
        return;
    session->search_time = now;
    struct error *error = open_socket(session, "EventPipe, from a moment after the start");
    if (!error)
        session->host->note(session->host,
                            "the first events of a .NET process are missing: they were asked "
                            "for only when it was running",
                            SOCKET_FIX);
    else if ((error->number == ENOENT || error->number == ECONNREFUSED) && waited < SOCKET_PATIENCE)
        error_free(error);
    else
        give_up(session, error);
}

static struct error *read_some(struct dotnet_session *session, unsigned reads, uint64_t now)
{
    size_t size;
    TRY(spool_feed(&session->spool, session->reader, reads, &size));
    if (size)
        session->news_time = now;
    return NULL;
}

/* Takes the reason, if it is an early end. */
static void end_reading(struct dotnet_session *session, struct error *error)
{
    struct runtime_host *host = session->host;
    bool is_whole = !error;
    dotnet_pauses_settle(&session->events.pauses, UINT64_MAX);
    if (error)
        note(host, "the last events of a .NET process are missing", error);
    uint64_t lost = nettrace_lost(session->reader);
    if (session->events.census)
        dotnet_census_settle(session->events.census, UINT64_MAX, !is_whole || lost);
    if (lost) {
        AUTO_FREE char *cause =
            text_format(".NET (pid %d) dropped %s events, so its counts and times are too low",
                        host->process->pid, units_count(lost).text);
        host->note(host, cause, "Trace less, or at launch raise DOTNET_EventPipeCircularMB.");
    }
    spool_close(&session->spool);
    session->phase = PHASE_OVER;
    host->needs_polls = false;
}

void dotnet_session_poll(struct dotnet_session *session, uint64_t now)
{
    if (session->phase == PHASE_SEARCHING)
        search(session, now);
    if (session->phase != PHASE_READING)
        return;
    struct error *error = read_some(session, READS_IN_POLL, now);
    if (error || nettrace_has_ended(session->reader)) {
        end_reading(session, error);
        return;
    }
    if (now > session->news_time + QUIET_TIME)
        dotnet_pauses_settle(&session->events.pauses, UINT64_MAX);
    struct dotnet_census *census = session->events.census;
    if (census && session->wants_names)
        dotnet_census_begin(census);
    if (census)
        dotnet_census_settle(census, now - MIN(now, QUIET_TIME), nettrace_lost(session->reader));
}

static bool is_running(const struct process *process)
{
    struct task_stat stat;
    return procfs_stat(process->pid, 0, &stat) && !stat.ended;
}

static struct error *read_rest(struct dotnet_session *session)
{
    const struct process *process = session->host->process;
    if (session->is_on_socket) {
        spool_ask_for_end(&session->spool);
        spool_await_end(&session->spool, END_PATIENCE);
    }
    TRY(read_some(session, READS_AT_END, 0));
    if (nettrace_has_ended(session->reader) || (!session->is_on_socket && is_running(process)))
        return NULL;
    return error_with_fix(error_new("their stream was cut off"),
                          "A runtime that is killed keeps the last tenth of a second to itself. "
                          "Let the program exit.");
}

void dotnet_session_close(struct dotnet_session *session)
{
    if (session->phase == PHASE_SEARCHING && !open_file(session))
        give_up(session, error_new("it had written none by the end"));
    if (session->phase == PHASE_READING)
        end_reading(session, read_rest(session));
    nettrace_free(session->reader);
    dotnet_census_free(session->events.census);
    dotnet_events_free(&session->events);
    free(session->path);
    free(session);
}

bool dotnet_collect_garbage(struct runtime_host *host)
{
    struct event_choice choice = {KEYWORD_COLLECT, LEVEL_INFORMATIONAL, .buffer_megabytes = 1};
    struct spool spool;
    struct error *error = diagnostics_start(host->process, &choice, &spool);
    if (error) {
        note(host, ".NET could not be made to collect garbage",
             error_with_fix(error, "Leave DOTNET_EnableDiagnostics unset."));
        return false;
    }
    /* .NET 8 collects once more as the session ends, which must be before sampling starts. */
    spool_ask_for_end(&spool);
    spool_await_end(&spool, END_PATIENCE);
    spool_close(&spool);
    return true;
}
