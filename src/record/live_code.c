#include "record/live_code.h"

#include "base/clock.h"
#include "record/tracker.h"
#include "target/permissions.h"

/* A JIT that compiles faster than we read must not hold a poll up for ever. */
#define ROUNDS_PER_POLL 4096

struct watch {
    struct journal journal;
    struct tracker tracker;
    struct subject *subject;
};

struct live_code {
    struct watch *watch;
    struct map told; /* retained code, by the address at which the last poll saw it */
    bool was_polled;
    bool has_found_code;
};

static void watch_free(struct watch *watch)
{
    tracker_free(&watch->tracker);
    journal_free(&watch->journal);
    free(watch);
}

/* NULL if the process's mappings cannot be read. */
static struct watch *watch_new(pid_t pid)
{
    struct watch *watch = allocate_zeroed(1, sizeof *watch);
    journal_init(&watch->journal);
    tracker_init(&watch->tracker, &watch->journal, &(struct subject_setting){0});
    watch->subject = tracker_adopt(&watch->tracker, pid);
    if (watch->subject)
        return watch;
    watch_free(watch);
    return NULL;
}

struct error *live_code_open(pid_t pid, struct live_code **live)
{
    TRY(permissions_check_process(pid));
    struct watch *watch = watch_new(pid);
    if (!watch)
        return error_with_fix(error_new("cannot read the mappings of process %d", pid), "%s",
                              permissions_memory_fix());
    *live = allocate(sizeof **live);
    **live = (struct live_code){.watch = watch};
    return NULL;
}

/* No sampler tells us of new mappings, and a VM that is only starting has yet to make them. */
static void watch_afresh(struct live_code *live)
{
    struct watch *watch = watch_new(live->watch->subject->process.pid);
    if (!watch)
        return;
    watch_free(live->watch);
    live->watch = watch;
}

static bool has_more_code(const struct subject *subject)
{
    vector_each (active, &subject->runtimes) {
        if ((*active)->host.has_more_code)
            return true;
    }
    return false;
}

static void catch_up(struct watch *watch)
{
    size_t rounds = 0;
    do {
        subject_poll(watch->subject, clock_now());
        code_timeline_advance(watch->subject, clock_now());
    } while (has_more_code(watch->subject) && ++rounds < ROUNDS_PER_POLL);
    batch_free(catalog_take_batch(&watch->journal.catalog));
}

/* Steps from span to span. False if the runtime declines the code. */
static bool tell_inlined(const struct active_runtime *active, const struct range *range,
                         const struct live_code_sink *sink)
{
    const struct code *code = range->value;
    struct source_scope scopes[SOURCE_SCOPE_LIMIT];
    uint32_t offset = 0;
    while (active->runtime->describe && offset < code->size) {
        struct code_span span = {0};
        size_t count = active->runtime->describe(active->state, code, offset, scopes, &span);
        if (!count || span.end <= offset)
            break;
        uint32_t end = MIN(span.end, code->size);
        if (count > 1)
            sink->take(sink->context,
                       &(struct live_range){range->start + offset, range->start + end,
                                            &code->function, scopes[count - 1].function});
        offset = end;
    }
    return offset > 0;
}

static void tell(const struct subject *subject, const struct range *range,
                 const struct live_code_sink *sink)
{
    const struct code *code = range->value;
    sink->take(sink->context,
               &(struct live_range){range->start, range->end, &code->function, NULL});
    vector_each (active, &subject->runtimes) {
        if (!sink->wants_inlined || tell_inlined(*active, range, sink))
            return;
    }
}

static void forget_told(struct live_code *live)
{
    map_each (entry, &live->told)
        code_release(entry->pointer);
    map_free(&live->told);
}

bool live_code_poll(struct live_code *live, const struct live_code_sink *sink)
{
    if (live->was_polled && !live->has_found_code)
        watch_afresh(live);
    live->was_polled = true;
    catch_up(live->watch);

    const struct subject *subject = live->watch->subject;
    struct map present = {0};
    bool has_news = false;
    range_map_each (range, &subject->process.code) {
        struct code *code = range->value;
        if (code->flags & CODE_BYTECODE)
            continue;
        map_put_pointer(&present, range->start, code_retain(code));
        if (map_get_pointer(&live->told, range->start) != code) {
            tell(subject, range, sink);
            has_news = true;
        }
    }
    forget_told(live);
    live->told = present;
    live->has_found_code |= has_news;
    return has_news;
}

const struct process *live_code_process(const struct live_code *live)
{
    return &live->watch->subject->process;
}

struct error *live_code_explain_absence(struct live_code *live)
{
    struct subject *subject = live->watch->subject;
    subject_finish(subject);
    struct error *error =
        error_new("found no JIT code in %s (%d)", subject->name, subject->process.pid);
    struct problem problem;
    if (catalog_problem_at(&live->watch->journal.catalog, 0, &problem)) {
        struct error *explained = error_new("%s: %s", error->cause, problem.cause);
        error_free(error);
        return error_with_fix(explained, "%s", problem.fix);
    }
    return error_with_fix(error, "If it has a JIT, run it with 'jitsight record -- COMMAND', and "
                                 "export the map from the recording.");
}

void live_code_close(struct live_code *live)
{
    forget_told(live);
    watch_free(live->watch);
    free(live);
}
