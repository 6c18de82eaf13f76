/* known_split SECONDS: three callers take 50, 30 and 20 percent of the time of one callee. */
#include "busy.h"

enum {
    LEAST_UNIT = 10000
};

static FRAME void shared(uint32_t steps)
{
    burn_steps(steps);
}

static FRAME void caller50(uint32_t unit)
{
    shared(5 * unit);
}

static FRAME void caller30(uint32_t unit)
{
    shared(3 * unit);
}

static FRAME void caller20(uint32_t unit)
{
    shared(2 * unit);
}

int main(int argc, char **argv)
{
    uint32_t seed = 1;
    FOR_SECONDS (argc > 1 ? atof(argv[1]) : 1) {
        uint32_t unit = jitter(&seed, LEAST_UNIT);
        caller50(unit);
        caller30(unit);
        caller20(unit);
    }
    return 0;
}
