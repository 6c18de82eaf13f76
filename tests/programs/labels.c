/* Runs an extern function with labels, then a static one, and prints where the first is. */
#include <stdio.h>

#include "busy.h"

void two_loops(uint32_t steps);

FRAME static void private_work(void)
{
    burn_seconds(0.1);
}

int main(void)
{
    printf("%p\n", (void *)two_loops);
    FOR_SECONDS (0.3) {
        two_loops(BATCH_STEPS);
    }
    private_work();
    return 0;
}
