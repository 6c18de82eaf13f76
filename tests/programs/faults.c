/* Does what is hard on a recorder. Times are seconds of CPU. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "steps.h"

#define COROUTINE_STACK_BYTES 65536
#define TURN_SECONDS 0.002

static ucontext_t scheduler;
static ucontext_t coroutine;

static FRAME void before(char **seconds)
{
    burn_seconds(atof(*seconds));
}

static FRAME void after(char **seconds)
{
    burn_seconds(atof(*seconds));
}

/* Gives back each byte of its input, and never sleeps. */
static FRAME void echo(char **none)
{
    (void)none;
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    char byte;
    for (ssize_t got; (got = read(STDIN_FILENO, &byte, 1));) {
        if (got > 0)
            require(write(STDOUT_FILENO, &byte, 1) == 1, "write");
        burn_seconds(TURN_SECONDS);
    }
}

static void crash(char **none)
{
    (void)none;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise(SIGSEGV);
}

static void close_all(char **none)
{
    (void)none;
    closefrom(0);
}

/* The remaining steps are a grandchild's, in a session of its own. */
static void daemonise(char **none)
{
    (void)none;
    if (fork() != 0 || setsid() < 0 || fork() != 0)
        _exit(EXIT_SUCCESS);
    require(chdir("/") == 0, "chdir");
}

static void replace(char **command)
{
    execv(command[0], command);
    require(0, command[0]);
}

static void tell_user(char **none)
{
    (void)none;
    printf("user %d\n", geteuid());
}

static FRAME void on_own_stack(void)
{
    for (;;) {
        burn_seconds(TURN_SECONDS);
        swapcontext(&coroutine, &scheduler);
    }
}

static FRAME void on_main_stack(void)
{
    burn_seconds(TURN_SECONDS);
}

static FRAME void take_turns(char **seconds)
{
    getcontext(&coroutine);
    coroutine.uc_stack.ss_sp = malloc(COROUTINE_STACK_BYTES);
    coroutine.uc_stack.ss_size = COROUTINE_STACK_BYTES;
    makecontext(&coroutine, on_own_stack, 0);
    for (volatile int left = (int)(atof(*seconds) / TURN_SECONDS / 2); left; left--) {
        on_main_stack();
        swapcontext(&scheduler, &coroutine);
    }
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"before", 1, before},
        {"after", 1, after},
        {"echo", 0, echo},
        {"crash", 0, crash},
        {"close", 0, close_all},
        {"daemon", 0, daemonise},
        {"exec", 1, replace},
        {"user", 0, tell_user},
        {"turns", 1, take_turns},
        {"say", 1, say},
        {0},
    };
    return run_steps(steps, argc, argv);
}
