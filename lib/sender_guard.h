/*
 * Hides our system calls from the program. They set errno, and many are points of cancellation,
 * where a thread would end with its locks held, and only if it is being recorded.
 */
#pragma once

#include <errno.h>
#include <pthread.h>

struct sender_guard {
    int saved_errno;
    int cancel_state;
};

static inline struct sender_guard sender_guard_begin(void)
{
    struct sender_guard guard = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    return guard;
}

static inline void sender_guard_end(struct sender_guard guard)
{
    pthread_setcancelstate(guard.cancel_state, NULL);
    errno = guard.saved_errno;
}
