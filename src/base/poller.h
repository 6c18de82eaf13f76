/* One descriptor that is readable when any of several is. */
#pragma once

#include <stdbool.h>
#include <sys/epoll.h>

/* -1 with errno set. */
static inline int poller_open(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

/* False with errno set. Where either is -1, errno still says why that one was not opened. */
static inline bool poller_add(int poller, int descriptor)
{
    struct epoll_event interest = {.events = EPOLLIN};
    return poller >= 0 && descriptor >= 0 &&
           epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &interest) == 0;
}

static inline void poller_remove(int poller, int descriptor)
{
    epoll_ctl(poller, EPOLL_CTL_DEL, descriptor, NULL);
}
