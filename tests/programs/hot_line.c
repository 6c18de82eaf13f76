/* One line takes nearly all the time of `work`. The argument is seconds of CPU time. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 100000

static volatile uint64_t sink;

static inline __attribute__((always_inline)) uint64_t mix(uint64_t value)
{
    return value ^ value >> 7; /* inlined */
}

static __attribute__((noinline)) void keep(uint64_t value)
{
    sink = value;
}

static __attribute__((noinline)) void work(uint64_t d)
{
    uint64_t x = mix(sink);
    for (int i = 0; i < ROUNDS; i++) {
        x = (((x | UINT64_C(1) << 62) / d * 31 + 1) / d * 37 + 1) / d * 41 + 1; /* planted */
    }
    keep(x);
    sink += clock();
}

int main(int count, char **words)
{
    double seconds = count > 1 ? strtod(words[1], NULL) : 1;
    while ((double)clock() < seconds * CLOCKS_PER_SEC)
        work(count + 1);
    return 0;
}
