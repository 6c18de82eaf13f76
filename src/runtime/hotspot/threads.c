#include "runtime/hotspot/threads.h"

#include <string.h>

#include "base/clock.h"
#include "runtime/hotspot/classify.h"
#include "runtime/hotspot/thread_reader.h"

/* One is not enough: a thread that attaches again may get its old address. */
#define KNOWN_IN_A_ROW 2

/* Reading the whole list forgets the dead, and finds those that a changing list hid from us. */
#define SWEEP_INTERVAL (5 * SECOND)

/* Deep stacks make rounds shorter than this. Any longer, and brief threads would be missed. */
#define LIST_INTERVAL (2 * MILLISECOND)

struct known_thread {
    uint64_t address; /* of the JavaThread */
    uint64_t listed_at;
    uint64_t named_at;
    char *name; /* or NULL */
};

struct threads {
    struct thread_reader reader;
    struct map by_tid;
    VECTOR(uint32_t) compilers; /* tids, some perhaps of threads that have ended */
    uint64_t listed_at;
    uint64_t swept_at;
    bool has_grown; /* since the sweep */
    struct buffer reading;
};

struct threads *threads_new(struct jvm *jvm)
{
    struct threads *threads = allocate_zeroed(1, sizeof *threads);
    thread_reader_init(&threads->reader, jvm);
    return threads;
}

static struct known_thread *add_thread(struct threads *threads, uint32_t tid, uint64_t address)
{
    struct known_thread *known = map_get_pointer(&threads->by_tid, tid);
    if (known)
        free(known->name);
    else
        map_put_pointer(&threads->by_tid, tid, known = allocate(sizeof *known));
    *known = (struct known_thread){.address = address};
    return known;
}

static void read_name(struct threads *threads, struct known_thread *known, uint32_t tid)
{
    struct thread_reader *reader = &threads->reader;
    uint64_t now = clock_now();
    if (!known->name || !thread_reader_has_name(reader, known->address, tid, known->name)) {
        if (!thread_reader_java_name(reader, known->address, tid, &threads->reading))
            return;
        const char *name = buffer_text(&threads->reading);
        /* When `main` returns, the launcher attaches its thread again, to wait for the rest. */
        if (!*name || strcmp(name, "DestroyJavaVM") == 0)
            return;
        if (!known->name && hotspot_is_compiler_thread(name))
            vector_push(&threads->compilers, tid);
        free(known->name);
        known->name = text_copy(name);
    }
    known->named_at = now;
}

static void read_list(struct threads *threads, uint64_t now, bool is_sweep)
{
    struct thread_reader *reader = &threads->reader;
    struct thread_list list = thread_reader_list(reader);
    CLEANUP(map_free) struct map fresh = {0};
    size_t run = 0;
    while (is_sweep || run < KNOWN_IN_A_ROW) {
        uint64_t address = thread_reader_next(reader, &list);
        if (!address)
            break;
        uint32_t tid = thread_reader_tid(reader, address);
        struct known_thread *known = map_get_pointer(&threads->by_tid, tid);
        run = known && known->address == address ? run + 1 : 0;
        if (!tid)
            continue;
        if (!run) {
            known = add_thread(threads, tid, address);
            map_put_pointer(&fresh, tid, known);
        }
        known->listed_at = now;
    }
    threads->has_grown = !is_sweep && (threads->has_grown || fresh.count);
    /* After an attach, most threads are never sampled. */
    if (threads->swept_at) {
        map_each (entry, &fresh)
            read_name(threads, entry->pointer, entry->key);
    }
}

static void forget_listed_before(struct threads *threads, uint64_t time)
{
    struct map kept = {0};
    map_each (entry, &threads->by_tid) {
        struct known_thread *known = entry->pointer;
        if (known->listed_at >= time) {
            map_put_pointer(&kept, entry->key, known);
        } else {
            free(known->name);
            free(known);
        }
    }
    map_free(&threads->by_tid);
    threads->by_tid = kept;
    size_t count = 0;
    vector_each (tid, &threads->compilers) {
        if (map_get_pointer(&kept, *tid))
            threads->compilers.items[count++] = *tid;
    }
    threads->compilers.count = count;
}

static void update_list(struct threads *threads, uint64_t now)
{
    threads->listed_at = now;
    bool is_sweep =
        !threads->swept_at || (threads->has_grown && now - threads->swept_at > SWEEP_INTERVAL);
    read_list(threads, now, is_sweep);
    if (is_sweep) {
        forget_listed_before(threads, threads->swept_at);
        threads->swept_at = now;
    }
}

void threads_poll(struct threads *threads)
{
    uint64_t now = clock_now();
    if (now - threads->listed_at >= LIST_INTERVAL)
        update_list(threads, now);
}

static bool identify_own_thread(struct threads *threads, const struct thread_query *query,
                                struct thread_identity *identity)
{
    if (!query->stack_pointer ||
        !thread_reader_native_name(&threads->reader, query, &threads->reading))
        return false;
    identity->name = buffer_text(&threads->reading);
    identity->role = hotspot_classify_thread(identity->name);
    return identity->role == TIER_GC || strcmp(identity->name, "VM Thread") == 0;
}

bool threads_identify(struct threads *threads, const struct thread_query *query,
                      struct thread_identity *identity)
{
    if (threads->listed_at < query->time && !map_get(&threads->by_tid, query->tid))
        update_list(threads, clock_now());
    struct known_thread *known = map_get_pointer(&threads->by_tid, query->tid);
    if (!known)
        return identify_own_thread(threads, query, identity);
    if (known->named_at < query->time)
        read_name(threads, known, query->tid);
    if (!known->name || known->named_at < query->time)
        return false;
    /* The collector's threads are not Java threads, so this is a namesake. */
    enum tier role = hotspot_classify_thread(known->name);
    *identity = (struct thread_identity){known->name, role == TIER_GC ? TIER_UNKNOWN : role};
    return true;
}

size_t threads_list_compilers(const struct threads *threads, uint64_t *addresses, size_t limit)
{
    size_t count = MIN(threads->compilers.count, limit);
    for (size_t i = 0; i < count; i++) {
        const struct known_thread *known =
            map_get_pointer(&threads->by_tid, threads->compilers.items[i]);
        addresses[i] = known->address;
    }
    return count;
}

void threads_free(struct threads *threads)
{
    forget_listed_before(threads, UINT64_MAX);
    vector_free(&threads->compilers);
    thread_reader_free(&threads->reader);
    buffer_free(&threads->reading);
    free(threads);
}
