/* Asks the recorded VMs to collect their garbage, for a heap shot, or for their sums. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct recording;

/* All zero is empty. */
struct wishes {
    VECTOR(int) clients; /* that wait for a heap shot */
    uint64_t shot_time;  /* when all shots were seen to be sent; or 0 */
};

/* Waits for the collections, for some seconds at most. What fails becomes a note. */
void wishes_collect_garbage(struct recording *recording);

/*
 * Agents send their sums only now and then, dated as of then. This has them do so now, and waits
 * briefly, so that events fall on the right side of a start or an end that follows.
 */
void wishes_fetch_sums(struct recording *recording);

/* Takes the client, and answers it once the shots are in the file. */
void wishes_ask_for_shot(struct recording *recording, int client);

/* After the last news of a round that reached `time`; UINT64_MAX after the last round. */
void wishes_end_round(struct recording *recording, uint64_t time);

void wishes_free(struct wishes *wishes);
