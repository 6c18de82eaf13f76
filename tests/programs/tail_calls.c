/* Tail calls, to be built with them. Each `from_` function leads to `spin` in a way of its own. */
#include "busy.h"

#define SECONDS 0.08

static volatile int calls;
static volatile int is_left = 1;

static FRAME void spin(void)
{
    burn_seconds(SECONDS);
}

static void (*volatile pointer)(void);

static FRAME void second_hop(void)
{
    calls++;
    spin(); /* the second jump */
}

static FRAME void first_hop(void)
{
    calls += 2;
    second_hop();
}

static FRAME void left_hop(void)
{
    calls += 3;
    spin();
}

static FRAME void fork_hop(void)
{
    if (is_left)
        left_hop();
    else
        second_hop();
}

static FRAME void pointer_hop(void (*next)(void))
{
    calls += 4;
    next();
}

static FRAME void from_chain(void)
{
    first_hop();
    calls++;
}

static FRAME void from_fork(void)
{
    fork_hop();
    calls++;
}

static FRAME void from_jump_by_pointer(void)
{
    pointer_hop(pointer);
    calls++;
}

static FRAME void from_call_by_pointer(void)
{
    pointer();
    calls++;
}

int main(void)
{
    pointer = left_hop;
    from_chain();
    from_fork();
    from_jump_by_pointer();
    from_call_by_pointer();
    return 0;
}
