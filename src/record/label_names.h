/* What the labels of one process are called, and their locations in the recording. */
#pragma once

#include "record/journal.h"
#include "unwind/labels.h"

/* All zero is empty. */
struct label_names {
    struct map names; /* by the number that labels hold */
    bool are_used;
    bool are_jumped_over;
};

/* For the events about labels, each at its time. Takes the event's code. */
void label_names_take(struct label_names *names, struct journal *journal,
                      const struct code_event *event);

/* A name that arrives later corrects it. */
uint32_t label_names_locate(struct label_names *names, struct journal *journal,
                            const struct label *label);

bool label_names_is_script(const struct label_names *names, const struct label *label);

void label_names_inherit(struct label_names *child, const struct label_names *parent);
void label_names_free(struct label_names *names);
