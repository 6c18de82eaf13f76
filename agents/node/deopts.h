/* How often V8 gives up optimised code. It tells an embedder neither the function nor the reason.
 */
#pragma once

/* On the isolate's own thread. Only in releases that are known to tell. */
void deopts_watch(const char *isolate, const char *version);

/* Sends those that were only counted so far. From any thread. */
void deopts_flush(void);
