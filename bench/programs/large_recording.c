/*
 * large_recording FILE SAMPLES: writes a recording like that of a large server. A few stacks are
 * hot, and a long tail of them is not; they are deep, share their outer frames, and have inlining.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>

#include "base/vector.h"
#include "trace/writer.h"

#define MODULES 4
#define FUNCTIONS 20000
#define LOCATIONS 100000
#define STACK_NODES 600000 /* some 800,000 with their inlined frames */
#define LONGEST_BRANCH 8
#define INLINED_ONE_IN 3
#define THREADS 16
#define STRAY_ONE_IN 10 /* of samples, which are not in the usual thread of their stack */
#define PERIOD_NS 1000000
#define SAMPLES_IN_CHUNK 16000

/* SplitMix64. */
static uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return (mixed ^ (mixed >> 31)) % limit;
}

/* Low numbers are the likelier. */
static uint64_t random_skewed(uint64_t *seed, uint64_t limit)
{
    return random_below(seed, 1 + random_below(seed, 1 + random_below(seed, limit)));
}

static void add_run(struct batch *batch)
{
    batch_add(batch, &(struct record){RECORD_RUN, .run = {.command = "server"}});
    batch_add(batch, &(struct record){RECORD_EVENT, .event = {1, "cpu", "nanoseconds", PERIOD_NS}});
    batch_add(batch, &(struct record){RECORD_PROCESS, .process = {1, 0, 1, 0, "server"}});
    for (uint64_t id = 1; id <= THREADS; id++)
        batch_add(batch, &(struct record){RECORD_THREAD, .thread = {id, 0, 1, id, "worker"}});
}

static void add_code(struct batch *batch, uint64_t *seed)
{
    for (uint32_t id = 1; id <= MODULES; id++) {
        AUTO_FREE char *path = text_format("library%u.jar", id);
        batch_add(batch, &(struct record){RECORD_MODULE, .module = {.id = id, .path = path}});
    }
    for (uint32_t id = 1; id <= FUNCTIONS; id++) {
        AUTO_FREE char *name = text_format("org.example.server.Class%u.method%u", id / 10, id);
        struct function_record function = {
            .id = id, .module = 1 + id % MODULES, .name = name, .flags = FUNCTION_MANAGED};
        batch_add(batch, &(struct record){RECORD_FUNCTION, .function = function});
    }
    for (uint32_t id = 1; id <= LOCATIONS; id++) {
        struct scope scopes[] = {{1 + random_below(seed, FUNCTIONS), id, NULL},
                                 {1 + random_skewed(seed, FUNCTIONS), id, NULL}};
        struct location_record location = {.id = id,
                                           .address = id,
                                           .tier = TIER_OPTIMISED,
                                           .scopes = {scopes, id % INLINED_ONE_IN ? 1 : 2}};
        batch_add(batch, &(struct record){RECORD_LOCATION, .location = location});
    }
}

struct leaves {
    VECTOR(uint32_t) stacks;
    size_t sampled;
};

static void add_stacks(struct batch *batch, uint64_t *seed, struct leaves *leaves)
{
    for (uint32_t known = 0; known < STACK_NODES;) {
        uint32_t locations[LONGEST_BRANCH];
        size_t count = 1 + random_below(seed, LONGEST_BRANCH);
        for (size_t i = 0; i < count; i++)
            locations[i] = 1 + random_skewed(seed, LOCATIONS);
        struct stack_record stack = {known + 1, random_below(seed, known + 1), {locations, count}};
        batch_add(batch, &(struct record){RECORD_STACK, .stack = stack});
        known += count;
        vector_push(&leaves->stacks, known);
    }
}

/* As in any recording, stacks are numbered in the order in which they are first sampled. */
static void add_sample(struct batch *batch, uint64_t *seed, struct leaves *leaves, uint64_t n,
                       uint64_t samples)
{
    bool is_new = leaves->sampled * samples <= n * leaves->stacks.count;
    uint32_t stack =
        leaves->stacks.items[is_new ? leaves->sampled++ : random_skewed(seed, leaves->sampled)];
    uint64_t thread = random_below(seed, STRAY_ONE_IN) ? stack : random_below(seed, THREADS);
    struct sample_record sample = {.time = n * PERIOD_NS / THREADS,
                                   .thread = 1 + thread % THREADS,
                                   .stack = stack,
                                   .event = 1};
    batch_add(batch, &(struct record){RECORD_SAMPLE, .sample = sample});
}

static struct error *write_recording(struct trace_writer *writer, uint64_t samples)
{
    uint64_t seed = 1;
    struct leaves leaves = {0};
    struct batch *batch = batch_new();
    add_run(batch);
    add_code(batch, &seed);
    add_stacks(batch, &seed, &leaves);
    struct error *error = NULL;
    for (uint64_t n = 0; n < samples && !error; n++) {
        add_sample(batch, &seed, &leaves, n, samples);
        if (n + 1 == samples)
            batch_add(batch, &(struct record){RECORD_END, .end = {samples * PERIOD_NS / THREADS}});
        else if (n % SAMPLES_IN_CHUNK)
            continue;
        error = trace_writer_append(writer, &batch, 1);
        batch_free(batch);
        batch = batch_new();
    }
    batch_free(batch);
    vector_free(&leaves.stacks);
    return error;
}

static struct error *write_file(const char *path, uint64_t samples)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (file < 0)
        return error_from_errno(errno, "cannot create '%s'", path);
    struct trace_writer *writer;
    TRY(trace_writer_open(file, &writer));
    struct error *error = write_recording(writer, samples);
    trace_writer_free(writer);
    return error;
}

int main(int count, char **words)
{
    struct error *error = count == 3 ? write_file(words[1], strtoull(words[2], NULL, 10))
                                     : error_new("give a file and a number of samples");
    if (!error)
        return 0;
    error_report(error);
    return 1;
}
