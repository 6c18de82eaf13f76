/* Work for the programs that use jitsight.h, measured in the thread's own CPU time. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <jitsight.h>

#ifdef __clang__
#define APART __attribute__((noinline, unused))
#else
#define APART __attribute__((noinline, noclone, unused))
#endif
#define INLINED static inline __attribute__((always_inline))

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define FOR_SECONDS(seconds) for (double end_ = cpu_seconds() + (seconds); cpu_seconds() < end_;)

INLINED void count_to(unsigned limit)
{
    for (unsigned i = 0; i < limit; i++)
        __asm__ volatile("");
}

/* A function of its own for each purpose, so that a sample's leaf says what must be above it. */
#define WORKER(name)                       \
    static APART void name(unsigned limit) \
    {                                      \
        count_to(limit);                   \
        __asm__ volatile("# " #name);      \
    }

static inline jitsight_name name_of(const char *text, enum jitsight_tier tier)
{
    struct jitsight_function function = {sizeof function, text, NULL, "script.toy", 10, 0};
    return jitsight_name_new(&function, tier);
}

static inline void wait_for_recorder(void)
{
    puts("ready");
    fflush(stdout);
    if (getchar() == EOF)
        exit(1);
}

struct situation {
    const char *name;
    void (*run)(void);
};

#define SITUATION(function) \
    {                       \
#function, function \
    }

/* Returns the exit status. */
INLINED int situation_run(const struct situation *situation, const char *name)
{
    while (situation->name && strcmp(situation->name, name) != 0)
        situation++;
    if (situation->name)
        situation->run();
    return situation->name ? 0 : 2;
}
