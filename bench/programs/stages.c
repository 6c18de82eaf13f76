/*
 * stages PERCENT: a fixed amount of work in six functions that take turns. `planted` does PERCENT
 * more of it.
 */
#include <stdint.h>
#include <stdlib.h>

enum {
    ROUNDS = 750,
    UNIT = 10000
};

static volatile uint64_t result;

/* A chain of dependent multiplications; the shift keeps the compiler from merging the stages. */
#define STAGE(name, shift)                                       \
    static __attribute__((noinline)) void name(uint64_t steps)   \
    {                                                            \
        uint64_t value = result;                                 \
        for (uint64_t i = 0; i < steps; i++)                     \
            value = (value ^ value >> (shift)) * 0x9e3779b1 + i; \
        result = value;                                          \
    }

STAGE(reading, 11)
STAGE(parsing, 13)
STAGE(planted, 17)
STAGE(checking, 19)
STAGE(sorting, 23)
STAGE(writing, 29)

int main(int count, char **words)
{
    uint64_t percent = count > 1 ? strtoull(words[1], NULL, 10) : 0;
    for (int round = 0; round < ROUNDS; round++) {
        reading(2 * UNIT);
        parsing(4 * UNIT);
        planted(5 * UNIT * (100 + percent) / 100);
        checking(3 * UNIT);
        sorting(3 * UNIT);
        writing(UNIT);
    }
    return 0;
}
