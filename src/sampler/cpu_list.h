/* The processors on which a thread can run. Their numbers may have gaps. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

struct cpu_list {
    VECTOR(int) numbers;
};

/* From the kernel's form, "0-3,8". Leaves the list empty if the text is anything else. */
bool cpu_list_parse(const char *text, struct cpu_list *list);

/*
 * Adds those that we may run on. In a container, LXCFS makes up the list of those that are online:
 * it says "0" where the only one allowed is 24.
 */
void cpu_list_add_allowed(struct cpu_list *list);

/* Never empty. Without /sys it may name some that are offline. */
struct cpu_list cpu_list_online(void);

void cpu_list_free(struct cpu_list *list);
