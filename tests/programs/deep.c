/* Work at the bottom of stacks that the kernel's copy cannot hold. */
#include "steps.h"

#define FRAME_BYTES 500
#define HOLE_BYTES 40000
#define ALTERNATING_DEPTH 400

static FRAME void descend(int depth, void (*work)(double), double seconds)
{
    char local[FRAME_BYTES];
    __asm__ volatile("" : "=m"(local));
    if (depth > 1)
        descend(depth - 1, work, seconds);
    else
        work(seconds);
}

static FRAME void left_bottom(double seconds)
{
    burn_seconds(seconds);
}

static FRAME void right_bottom(double seconds)
{
    burn_seconds(seconds);
}

static FRAME void recurse(char **depth_and_seconds)
{
    descend(atoi(depth_and_seconds[0]), left_bottom, atof(depth_and_seconds[1]));
}

/* The two stacks differ only at their ends, so a late read of memory would join them wrongly. */
static FRAME void left_top(double seconds)
{
    descend(ALTERNATING_DEPTH, left_bottom, seconds);
}

static FRAME void right_top(double seconds)
{
    descend(ALTERNATING_DEPTH, right_bottom, seconds);
}

static FRAME void alternate(char **turn_and_seconds)
{
    double turn = atof(turn_and_seconds[0]);
    FOR_SECONDS (atof(turn_and_seconds[1])) {
        left_top(turn);
        right_top(turn);
    }
}

/* The kernel stops copying at a page that was never touched. */
static FRAME void leave_hole(char **seconds)
{
    char hole[HOLE_BYTES];
    __asm__ volatile("" : "=m"(hole));
    left_bottom(atof(*seconds));
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"recurse", 2, recurse},
        {"alternate", 2, alternate},
        {"hole", 1, leave_hole},
        {0},
    };
    return run_steps(steps, argc, argv);
}
