/* A process's rings: made on first use for each recorder, and given up when that has gone. */
#pragma once

#include "sender.h"

/* Threads take turns at the lanes for events, so that they seldom compete for one. */
#define SENDER_EVENT_LANES 8

enum sender_lane {
    SENDER_LANE_CODE,
    SENDER_LANE_CONTROL,
    SENDER_LANE_ACTIVITY,

    SENDER_LANE_FIRST_EVENTS,
    SENDER_LANE_COUNT = SENDER_LANE_FIRST_EVENTS + SENDER_EVENT_LANES,
};

static inline uint32_t sender_lane_capacity(enum sender_lane lane)
{
    return UINT32_C(1) << (lane == SENDER_LANE_CODE ? 23 : lane == SENDER_LANE_CONTROL ? 20 : 22);
}

/* NULL without a recorder. The memory stays mapped for ever, even once nobody reads it. */
struct channel_header *sender_link_ring(struct sender *sender, enum sender_lane lane);

/* Wakes the recorder. If it has gone, gives up its rings and returns false. */
bool sender_link_knock(struct sender *sender);

/* For a full ring, which is the only sign of a recorder that was killed. Knocks now and then. */
void sender_link_suspect(struct sender *sender, uint64_t now);
