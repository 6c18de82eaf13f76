/* A library for loader.c. Its busy function is not exported, and -DWORK=NAME names it. */
#include "busy.h"

#ifndef WORK
#define WORK plugin_work
#endif

INLINED void inlined_helper(double seconds)
{
    burn_seconds(seconds); /* the line in the helper */
}

static FRAME void WORK(double seconds)
{
    inlined_helper(seconds); /* the line in the work */
}

void plugin_run(double seconds);

void plugin_run(double seconds)
{
    WORK(seconds);
}
