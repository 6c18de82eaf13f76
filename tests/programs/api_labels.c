/* Labels in the situation that the argument names. Each leaf is only ever called under one stack.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "api_work.h"

#define LONG 100000
#define STACK_SIZE ((size_t)16384)

WORKER(leaf_a)
WORKER(leaf_b)
WORKER(leaf_bare)

static APART void middle(void)
{
    JITSIGHT_SCOPE("inner", JITSIGHT_TIER_NONE);
    leaf_a(LONG);
}

INLINED void inlined_below(void)
{
    leaf_b(LONG);
}

INLINED void inlined_above(void)
{
    JITSIGHT_SCOPE("between", JITSIGHT_TIER_GC);
    inlined_below();
}

static APART void nested(void)
{
    FOR_SECONDS (0.4) {
        {
            JITSIGHT_SCOPE("outer", JITSIGHT_TIER_NONE);
            middle();
            inlined_above();
        }
        leaf_bare(LONG);
    }
}

/* One call site and one slot, under labels that change far more often than samples come. */
static APART void call_under(jitsight_name name, void (*leaf)(unsigned), unsigned limit)
{
    JITSIGHT_LABEL(label, name);
    leaf(limit);
}

static APART void step_a(unsigned limit)
{
    leaf_a(limit);
}

static APART void flicker(void)
{
    jitsight_name a = name_of("a", JITSIGHT_TIER_NONE);
    jitsight_name b = name_of("b", JITSIGHT_TIER_NONE);
    FOR_SECONDS (0.5) {
        for (int i = 0; i < 1000; i++) {
            call_under(a, leaf_a, i % 7);
            call_under(b, leaf_b, i % 5);
            leaf_bare(i % 3);
        }
    }
}

/* Only the label tells the two halves apart: every return address stays. */
static APART void halves(void)
{
    jitsight_name names[] = {name_of("first", JITSIGHT_TIER_NONE),
                             name_of("second", JITSIGHT_TIER_NONE)};
    volatile int turn = 0;
    FOR_SECONDS (0.6)
        call_under(names[turn++ % 2], step_a, 10 * LONG);
}

static APART void interpret(jitsight_name name)
{
    JITSIGHT_LABEL(frame, name);
    jitsight_label_set_line(&frame, 11);
    count_to(3 * LONG);
    jitsight_label_set_line(&frame, 12);
    leaf_a(LONG);
}

static APART void script(void)
{
    jitsight_name name = name_of("scripted", JITSIGHT_TIER_INTERPRETER);
    FOR_SECONDS (0.5)
        interpret(name);
}

/* Each name's memory, and its place in the library, go to the next at once. */
static APART void fleeting(void)
{
    char text[32];
    for (int i = 0; i < 2000; i++) {
        snprintf(text, sizeof text, "%s%d", i % 2 ? "b" : "a", i);
        jitsight_name name = name_of(text, JITSIGHT_TIER_INTERPRETER);
        memset(text, 'x', sizeof text - 1);
        call_under(name, i % 2 ? leaf_b : leaf_a, 3 * LONG);
        jitsight_name_free(name);
        jitsight_name_free(name);
    }
    _exit(0);
}

/* Leaves what earlier frames wrote below it as it is. */
static APART void over_old_frames(void (*leaf)(unsigned), unsigned limit)
{
    char untouched[10000];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    leaf(limit);
}

static jmp_buf landing;

static APART void abandon(int depth, bool ends_thread)
{
    static jitsight_name name;
    if (!name)
        name = name_of("abandoned", JITSIGHT_TIER_NONE);
    struct jitsight_label label;
    jitsight_label_push(&label, name);
    if (depth > 0)
        abandon(depth - 1, ends_thread);
    else if (depth == 0 && ends_thread)
        pthread_exit(NULL);
    else if (depth == 0)
        longjmp(landing, 1);
    jitsight_label_pop(&label);
}

/* Far enough down that what runs next does not overwrite the labels. */
static APART void abandon_far_down(bool ends_thread)
{
    char gap[8192];
    __asm__ volatile("" : : "r"(gap) : "memory");
    abandon(3, ends_thread);
}

static APART void jumps(void)
{
    JITSIGHT_SCOPE("kept", JITSIGHT_TIER_NONE);
    JITSIGHT_LABEL(guard, 0);
    if (!setjmp(landing))
        abandon_far_down(false);
    jitsight_label_unwind(&guard);
    over_old_frames(leaf_a, 2000 * LONG);
    call_under(name_of("later", JITSIGHT_TIER_NONE), leaf_b, 2000 * LONG);
}

static APART void *end_in_labels(void *unused)
{
    abandon_far_down(true);
    return unused;
}

static APART void *work_bare(void *unused)
{
    over_old_frames(leaf_bare, 3000 * LONG);
    return unused;
}

static void run_on(char *stack, size_t size, void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, size);
    if (pthread_create(&thread, &attributes, work, argument) != 0)
        exit(1);
    pthread_join(thread, NULL);
}

static char *stack_new(size_t size)
{
    return memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
                  size);
}

static APART void reused_stack(void)
{
    char *stack = stack_new(8 * STACK_SIZE);
    run_on(stack, 8 * STACK_SIZE, end_in_labels, NULL);
    run_on(stack, 8 * STACK_SIZE, work_bare, NULL);
}

/* The other thread's stack ends just below this label, so its samples' copies hold it. */
static APART void neighbour(void)
{
    struct {
        char stack[4 * STACK_SIZE];
        struct jitsight_label label;
    } both __attribute__((aligned(64)));
    memset(&both, 0, sizeof both);
    jitsight_label_push(&both.label, name_of("neighbour", JITSIGHT_TIER_NONE));
    run_on(both.stack, sizeof both.stack, work_bare, NULL);
    jitsight_label_pop(&both.label);
}

static APART void descend(jitsight_name name, int depth)
{
    volatile char filling[400] = {0};
    JITSIGHT_LABEL(label, name);
    if (depth > 1)
        descend(name, depth - 1);
    else
        FOR_SECONDS (0.5)
            leaf_a(LONG + filling[0]);
}

static APART void deep(void)
{
    JITSIGHT_SCOPE("top", JITSIGHT_TIER_NONE);
    descend(name_of("level", JITSIGHT_TIER_INTERPRETER), 300);
    usleep(300000);
}

/* Only the outer labels differ from turn to turn, and they are beyond the copy. */
static APART void plunge(int depth, void (*leaf)(unsigned))
{
    volatile char filling[400] = {0};
    if (depth > 1)
        plunge(depth - 1, leaf);
    else
        leaf(LONG + filling[0]);
}

static APART void plunge_under(jitsight_name name, void (*leaf)(unsigned))
{
    JITSIGHT_LABEL(label, name);
    plunge(300, leaf);
}

static APART void restless(void)
{
    jitsight_name names[] = {name_of("a", JITSIGHT_TIER_NONE), name_of("b", JITSIGHT_TIER_NONE)};
    volatile int turn = 0;
    FOR_SECONDS (1.0) {
        turn = !turn;
        plunge_under(names[turn], turn ? leaf_b : leaf_a);
    }
}

static APART void handle(int number)
{
    JITSIGHT_SCOPE("handling", JITSIGHT_TIER_NONE);
    leaf_b(number * 100 * LONG);
}

static APART void signals(void)
{
    JITSIGHT_SCOPE("interrupted", JITSIGHT_TIER_NONE);
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    raise(SIGUSR1);
}

static ucontext_t scheduler, coroutine;

static void swap(ucontext_t *from, ucontext_t *to)
{
    struct jitsight_label *mine = jitsight_label_switch(NULL);
    swapcontext(from, to);
    jitsight_label_switch(mine);
}

static APART void generate(void)
{
    JITSIGHT_SCOPE("generating", JITSIGHT_TIER_NONE);
    for (;;) {
        leaf_b(LONG);
        swap(&coroutine, &scheduler);
    }
}

static APART void coroutines(void)
{
    JITSIGHT_SCOPE("scheduling", JITSIGHT_TIER_NONE);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack_new(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&coroutine, generate, 0);
    FOR_SECONDS (0.3) {
        swap(&scheduler, &coroutine);
        middle();
    }
}

static APART void forks(void)
{
    JITSIGHT_SCOPE("before", JITSIGHT_TIER_NONE);
    if (fork() == 0) {
        leaf_a(2000 * LONG);
        call_under(name_of("in child", JITSIGHT_TIER_NONE), leaf_b, 2000 * LONG);
        _exit(0);
    }
    wait(NULL);
}

/* Never calls the library while a recorder is there. */
static APART void waits(void)
{
    JITSIGHT_SCOPE("open all along", JITSIGHT_TIER_NONE);
    jitsight_name name = name_of("made early", JITSIGHT_TIER_INTERPRETER);
    wait_for_recorder();
    FOR_SECONDS (0.4)
        call_under(name, leaf_a, LONG);
}

static APART void busy(void)
{
    JITSIGHT_SCOPE("open all along", JITSIGHT_TIER_NONE);
    puts("ready");
    fflush(stdout);
    FOR_SECONDS (60)
        leaf_a(LONG);
}

int main(int count, char **arguments)
{
    static const struct situation situations[] = {
        SITUATION(nested),   SITUATION(flicker),    SITUATION(halves),       SITUATION(script),
        SITUATION(fleeting), SITUATION(jumps),      SITUATION(reused_stack), SITUATION(neighbour),
        SITUATION(deep),     SITUATION(coroutines), SITUATION(forks),        SITUATION(waits),
        SITUATION(restless), SITUATION(signals),    SITUATION(busy),         {0},
    };
    return situation_run(situations, count == 2 ? arguments[1] : "");
}
