/* The calling thread's tags. */
#pragma once

/* "KEY=VALUE" for each, sorted by key, with newlines between. Valid until the thread sets one. */
const char *tags_current(void);
