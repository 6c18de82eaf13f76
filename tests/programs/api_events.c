/* Sends markers, counters, thread names and orders. The argument names the situation. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "api_work.h"

enum {
    THREADS = 12,
    MARKERS_EACH = 100,
    FLOOD = 1000000,
    FLOOD_CODES = 100,
    PAGE = 4096,
    STEPS = 100000,
};

WORKER(before_region)
WORKER(cleared_region)
WORKER(saved_region)
WORKER(last_region)
WORKER(after_region)

#define WORK(worker)     \
    FOR_SECONDS (0.15) { \
        (worker)(STEPS); \
    }

INLINED void mark(const char *name, const char *text, uint64_t start, uint64_t flags)
{
    struct jitsight_marker marker = {sizeof marker, name, "test", text, start, flags};
    jitsight_mark(&marker);
}

static APART void marks_with_stack(void)
{
    mark("stack", NULL, 0, JITSIGHT_MARKER_STACK);
}

static APART void on_own_stack(void)
{
    mark("coroutine", NULL, 0, JITSIGHT_MARKER_STACK);
}

/* The page after its stack cannot be read. */
static void run_coroutine(void)
{
    enum {
        SIZE = 16 * PAGE
    };
    char *stack = mmap(NULL, SIZE + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, SIZE, PROT_READ | PROT_WRITE);
    static ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    away.uc_link = &home;
    makecontext(&away, on_own_stack, 0);
    swapcontext(&home, &away);
}

static APART void kinds(void)
{
    static char long_text[3 * PAGE];
    for (size_t at = 0; at + 2 < sizeof long_text; at += 2)
        memcpy(long_text + at, "é", sizeof "é");
    errno = EDOM;
    mark("instant", "some text", 0, 0);
    uint64_t start = jitsight_now();
    usleep(20000);
    jitsight_tag_set("request", "7");
    mark("interval", NULL, start, 0);
    jitsight_tag_set("request", NULL);
    {
        JITSIGHT_SCOPE("phase", JITSIGHT_TIER_NONE);
        marks_with_stack();
    }
    mark("long", long_text, 0, 0);
    jitsight_mark(NULL);
    jitsight_mark(&(struct jitsight_marker){sizeof(struct jitsight_marker), .name = NULL});
    jitsight_counter_set(NULL, NULL, 0);
    char name[] = "queue";
    for (int value = -2; value <= 2; value++)
        jitsight_counter_set(name, "items", value);
    name[0] = 'Q';
    jitsight_counter_set(name, NULL, 9);
    if (errno != EDOM)
        exit(1);
    run_coroutine();
}

static pthread_barrier_t all_named;

static void *mark_as_thread(void *number)
{
    char name[64];
    snprintf(name, sizeof name, "a thread with a long name %d", (int)(intptr_t)number);
    jitsight_thread_set_name(name);
    for (int i = 0; i < MARKERS_EACH; i++)
        mark("own", name, 0, 0);
    /* Once the recorder has answered, it has seen this thread. */
    jitsight_start(NULL);
    pthread_barrier_wait(&all_named);
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    pthread_barrier_init(&all_named, NULL, THREADS);
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, mark_as_thread, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void family(void)
{
    mark("parent", NULL, 0, 0);
    if (fork() == 0) {
        mark("child", NULL, 0, 0);
        execlp("true", "true", (char *)NULL);
    }
    wait(NULL);
}

typedef void spinner(unsigned steps);

/* 1: dec edi; jnz 1b; ret */
static spinner *compile(const char *name)
{
    static const unsigned char loop[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3};
    void *page =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, loop, sizeof loop);
    struct jitsight_function function = {sizeof function, .name = name};
    struct jitsight_code code = {sizeof code, &function, page, sizeof loop, .tier = 0};
    jitsight_code_load(&code);
    return (spinner *)page;
}

static void flood(void)
{
    for (int i = 0; i < FLOOD; i++) {
        mark("flood", NULL, 0, 0);
        if (i % (FLOOD / FLOOD_CODES) == 0)
            compile("compiled_in_flood")(10 * STEPS);
    }
}

static void expect(int outcome, int expected)
{
    if (outcome != expected) {
        fprintf(stderr, "%s, not: %s\n", strerror(outcome), strerror(expected));
        exit(1);
    }
}

static void region(void)
{
    jitsight_counter_set("early", NULL, 1);
    mark("before", NULL, 0, 0);
    WORK(before_region)
    expect(jitsight_start(NULL), 0);
    WORK(cleared_region)
    expect(jitsight_clear(), 0);
    mark("within", NULL, 0, 0);
    WORK(saved_region)
    expect(jitsight_save("saved.jitsight"), 0);
    expect(rename("saved.jitsight", "moved.jitsight"), 0);
    expect(jitsight_save("nowhere/saved.jitsight"), EIO);
    WORK(last_region)
    expect(jitsight_stop(), 0);
    mark("after", NULL, 0, 0);
    WORK(after_region)
}

static void alone(void)
{
    expect(jitsight_is_recording(), 0);
    expect(jitsight_stop(), ENOTCONN);
    expect(jitsight_clear(), ENOTCONN);
    expect(jitsight_save("saved.jitsight"), ENOTCONN);
}

static int count_rings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[PAGE]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:jitsight") != NULL;
    fclose(maps);
    return count;
}

/* Obeys one letter a line, and counts them. It calls the library only when it is told to. */
static void serve(void)
{
    jitsight_thread_set_name("a server with a long name");
    for (int value = 1; value <= 42; value++)
        jitsight_counter_set("level", NULL, value);
    spinner *spin = compile("compiled_early");
    puts("ready");
    char line[64];
    for (int count = 1; fflush(stdout) == 0 && fgets(line, sizeof line, stdin); count++) {
        if (line[0] == 'w')
            WORK(spin)
        else if (line[0] == 'c')
            spin = compile("compiled_later");
        else if (line[0] == 'm')
            mark("asked", NULL, 0, 0);
        while (line[0] == 'f' && jitsight_is_recording())
            mark("flood", NULL, 0, 0);
        printf("done %d, %d rings\n", count, count_rings());
    }
}

int main(int count, char **arguments)
{
    static const struct situation situations[] = {
        SITUATION(kinds),  SITUATION(threads), SITUATION(family), SITUATION(flood),
        SITUATION(region), SITUATION(alone),   SITUATION(serve),  {0},
    };
    return count == 2 ? situation_run(situations, arguments[1]) : 2;
}
