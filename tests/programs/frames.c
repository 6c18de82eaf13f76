/* Work in the places where a stack is hardest to walk. Each step takes seconds of CPU. */
#include <signal.h>
#include <sys/time.h>

#include "steps.h"

#define CALLS_PER_BATCH 50000
#define SIGNAL_STACK_BYTES (256 * 1024)

/* Gives a function registers to save and a local variable, and so a prologue and an epilogue. */
#define NEED_FRAME()                                  \
    do {                                              \
        char local[24];                               \
        __asm__ volatile("" : "=m"(local) : : "ebx"); \
    } while (0)

static FRAME void tiny_inner(void)
{
    NEED_FRAME();
}

static FRAME void tiny_middle(void)
{
    NEED_FRAME();
    tiny_inner();
}

static FRAME void tiny_outer(void)
{
    NEED_FRAME();
    tiny_middle();
}

static FRAME void call_tiny(char **seconds)
{
    FOR_SECONDS (atof(*seconds)) {
        for (int i = 0; i < CALLS_PER_BATCH; i++)
            tiny_outer();
    }
}

/* Build with -fno-builtin. */
static FRAME void call_library(char **seconds)
{
    FOR_SECONDS (atof(*seconds)) {
        for (long i = 0; i < CALLS_PER_BATCH; i++)
            __asm__ volatile("" : : "r"(labs(i)));
    }
}

static FRAME void call_vdso(char **seconds)
{
    struct timespec now;
    FOR_SECONDS (atof(*seconds)) {
        for (int i = 0; i < CALLS_PER_BATCH; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
}

static volatile double handler_seconds;
static volatile sig_atomic_t waiting;

static FRAME void handler(int number)
{
    (void)number;
    if (waiting == 1) {
        waiting = 2;
        burn_seconds(handler_seconds);
    }
}

static FRAME void interrupted(void)
{
    for (waiting = 1; waiting == 1;)
        continue;
}

static FRAME void await_signal(char **seconds)
{
    handler_seconds = atof(*seconds);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    struct timeval soon = {.tv_usec = 5000};
    setitimer(ITIMER_REAL, &(struct itimerval){soon, soon}, NULL);
    interrupted();
}

static void set_signal_stack(char **none)
{
    (void)none;
    static char bytes[SIGNAL_STACK_BYTES];
    require(sigaltstack(&(stack_t){.ss_sp = bytes, .ss_size = sizeof bytes}, NULL) == 0, "stack");
}

static FRAME _Noreturn void never_returns(char **seconds)
{
    burn_seconds(atof(*seconds));
    exit(EXIT_SUCCESS);
}

/* With -falign-functions=1, the return address is the first byte of some other function. */
static FRAME void ends_in_call(char **seconds)
{
    never_returns(seconds);
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"tiny", 1, call_tiny},
        {"plt", 1, call_library},
        {"vdso", 1, call_vdso},
        {"signal", 1, await_signal},
        {"signal-stack", 0, set_signal_stack},
        {"noreturn", 1, ends_in_call},
        {0},
    };
    return run_steps(steps, argc, argv);
}
