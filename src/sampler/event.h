/*
 * What can be sampled, and what a rate means for it. Every event is sampled at a fixed period, so
 * that all samples weigh the same and their counts are shares of the event. (The kernel's
 * frequency mode would give a quiet phase as many samples as a busy one.)
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EVENT_COUNT 9
#define EVENT_DEFAULT_RATE 997
#define EVENT_SHORTEST_INTERVAL UINT64_C(25000)

struct event {
    const char *name;
    uint64_t type; /* and `config`: as perf_event_open knows it */
    uint64_t config;
    uint64_t usual_rate; /* a second, in a thread that is to be sampled at the rate asked */
    uint64_t burst;      /* how many times faster it comes at worst */
};

/* The first is the default. */
extern const struct event events[EVENT_COUNT];

/* NULL if there is none of that name. */
const struct event *event_find(const char *name);

/* Whether a thread's time counts while it does not run. */
bool event_is_wall(const char *name);

bool event_is_time(const struct event *event);

/* How many of the event lie between two samples. */
uint64_t event_period(const struct event *event, uint64_t interval);
