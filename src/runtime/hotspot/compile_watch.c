#include "runtime/hotspot/compile_watch.h"

#include "base/clock.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/turnover.h"

#define COMPILER_THREAD_LIMIT 64

/* The rest are many and short. They count in the totals. */
#define SHORTEST_NAMED (2 * MILLISECOND)
#define NAMED_IN_A_TELLING 16

struct task {
    uint64_t id;
    uint64_t first_seen;
    uint64_t duration;
    uint64_t level;
    char *name; /* NULL until it has lasted long enough */
};

struct watched_thread {
    uint64_t address;
    struct task task;
};

struct totals {
    uint64_t count;
    uint64_t duration;
};

struct compile_watch {
    struct jvm *jvm;
    struct vm_field environment, task, id, method, level;
    struct watched_thread threads[COMPILER_THREAD_LIMIT];
    size_t thread_count;
    VECTOR(struct task) ended; /* since the last telling */
    struct totals told;
};

static struct totals read_totals(const struct perf_data *counters)
{
    return (struct totals){perf_data_number(counters, "sun.ci.totalCompiles"),
                           perf_data_number(counters, "java.ci.totalTime")};
}

struct compile_watch *compile_watch_new(struct jvm *jvm)
{
    if (!perf_data_has(&jvm->counters, "sun.ci.totalCompiles"))
        return NULL;
    struct compile_watch *watch = allocate(sizeof *watch);
    *watch = (struct compile_watch){
        .jvm = jvm,
        .environment = vm_tables_field(&jvm->tables, "CompilerThread::_env"),
        .task = vm_tables_field(&jvm->tables, "ciEnv::_task"),
        .id = vm_tables_field(&jvm->tables, "CompileTask::_compile_id"),
        .method = vm_tables_field(&jvm->tables, "CompileTask::_method"),
        .level = vm_tables_field(&jvm->tables, "CompileTask::_comp_level"),
    };
    if (!jvm->host->plan)
        watch->told = read_totals(&jvm->counters);
    return watch;
}

/* Not through the cache: a task changes within a round. */
static uint64_t read_now(struct jvm *jvm, uint64_t base, struct vm_field field)
{
    uint64_t value = 0;
    return base && field.present &&
                   memory_read(jvm->remote.memory, base + field.offset, &value, field.width)
               ? value
               : 0;
}

static uint64_t current_task(const struct compile_watch *watch, uint64_t thread)
{
    uint64_t environment = read_now(watch->jvm, thread, watch->environment);
    return read_now(watch->jvm, environment, watch->task);
}

/* A task keeps its method alive, so the name is right if the task is still there afterwards. */
static void name_task(const struct compile_watch *watch, struct watched_thread *thread,
                      uint64_t task)
{
    struct jvm *jvm = watch->jvm;
    turnover_reach(jvm, thread->task.first_seen);
    const struct method *method = methods_find(jvm, read_now(jvm, task, watch->method));
    thread->task.level = read_now(jvm, task, watch->level);
    if (method && current_task(watch, thread->address) == task &&
        read_now(jvm, task, watch->id) == thread->task.id)
        thread->task.name = text_copy(method->function->name);
}

static void end_task(struct compile_watch *watch, struct task *task)
{
    if (task->name)
        vector_push(&watch->ended, *task);
    *task = (struct task){0};
}

static void look_at(struct compile_watch *watch, struct watched_thread *thread)
{
    uint64_t before = clock_now();
    uint64_t task = current_task(watch, thread->address);
    uint64_t id = read_now(watch->jvm, task, watch->id);
    if (id != thread->task.id) {
        end_task(watch, &thread->task);
        thread->task = (struct task){.id = id, .first_seen = clock_now()};
    } else if (id) {
        thread->task.duration = before - thread->task.first_seen;
        if (!thread->task.name && thread->task.duration >= SHORTEST_NAMED)
            name_task(watch, thread, task);
    }
}

void compile_watch_look(struct compile_watch *watch, const struct threads *threads)
{
    uint64_t addresses[COMPILER_THREAD_LIMIT];
    size_t count = threads_list_compilers(threads, addresses, COUNT_OF(addresses));
    for (size_t i = 0; i < MAX(count, watch->thread_count); i++) {
        struct watched_thread *thread = &watch->threads[i];
        uint64_t address = i < count ? addresses[i] : 0;
        if (thread->address != address)
            end_task(watch, &thread->task);
        thread->address = address;
        look_at(watch, thread);
    }
    watch->thread_count = count;
}

static int compare_longest_first(const void *left, const void *right)
{
    return COMPARE(((const struct task *)right)->duration, ((const struct task *)left)->duration);
}

static void tell(struct compile_watch *watch, struct activity_record record)
{
    struct runtime_host *host = watch->jvm->host;
    record.kind = ACTIVITY_COMPILE;
    host->tell(host, &(struct runtime_activity){.record = record});
    watch->told.count += record.count;
    watch->told.duration += record.duration;
}

static void forget_ended(struct compile_watch *watch)
{
    vector_each (task, &watch->ended)
        free(task->name);
    watch->ended.count = 0;
}

/* A task that failed is in no counter, so each must fit into what is left of them. */
static void tell_task(struct compile_watch *watch, const struct task *task, struct totals left)
{
    bool is_all = left.count == 1;
    const char *compiler = task->level == HIGHEST_LEVEL ? jvm_optimiser(watch->jvm) : "C1";
    if (left.count && task->duration <= left.duration)
        tell(watch, (struct activity_record){.time = task->first_seen,
                                             .name = task->name,
                                             .detail = compiler,
                                             .count = 1,
                                             .duration = is_all ? left.duration : task->duration});
}

static struct totals find_left(const struct compile_watch *watch)
{
    const struct totals *told = &watch->told;
    struct totals now = read_totals(&watch->jvm->counters);
    if (now.count < told->count || now.duration < told->duration)
        return (struct totals){0};
    return (struct totals){now.count - told->count, now.duration - told->duration};
}

void compile_watch_tell(struct compile_watch *watch, uint64_t since)
{
    vector_sort(&watch->ended, compare_longest_first);
    for (size_t i = 0; i < MIN(watch->ended.count, NAMED_IN_A_TELLING); i++)
        tell_task(watch, &watch->ended.items[i], find_left(watch));
    forget_ended(watch);
    struct totals left = find_left(watch);
    if (left.count)
        tell(watch, (struct activity_record){
                        .time = since, .count = left.count, .duration = left.duration});
}

void compile_watch_free(struct compile_watch *watch)
{
    for (size_t i = 0; i < COMPILER_THREAD_LIMIT; i++)
        free(watch->threads[i].task.name);
    forget_ended(watch);
    vector_free(&watch->ended);
    free(watch);
}
