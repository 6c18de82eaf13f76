/*
 * Grants WISH_COLLECT. A thread of ours waits for it, and has Node call each isolate on its own
 * thread, whether that is busy or idle. The thread exists only if --gc-first was given.
 */
#pragma once

/* Both on the isolate's own thread. */
void collect_offer(const char *isolate);
void collect_withdraw(void);
