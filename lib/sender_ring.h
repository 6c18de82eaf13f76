/* Room in one ring. */
#pragma once

#include "sender_link.h"

/* For a body of `size` bytes, if the ring then holds no more than `limit`; otherwise NULL. */
void *sender_ring_reserve(struct channel_header *ring, enum sender_lane lane, size_t size,
                          uint32_t limit);
