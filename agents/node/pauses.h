/* The collector's pauses, and the heap's size after each, summed over the process's isolates. */
#pragma once

/* On the isolate's own thread, as both calls are. */
void pauses_watch(const char *isolate);

/* Its heap no longer counts. */
void pauses_forget(void);
