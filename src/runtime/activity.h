/* What a runtime tells the recorder of its VM's activity, where it sees that from outside. */
#pragma once

#include "sender_request.h"
#include "trace/record.h"

/* What the user asked for. */
struct trace_options {
    struct trace_request request;
    bool may_inject;
    const char *agent_directory; /* absolute: where to find what is injected */
};

/* ACTIVITY_BIT of each kind that --trace can have of a VM, in each way of recording. */
struct trace_offer {
    uint32_t launched;
    uint32_t attached;
    uint32_t injected; /* attached, with --inject */
};

struct runtime_activity {
    /* The recorder fills in `process`, `thread` and `stack`. */
    struct activity_record record;
    uint32_t tid; /* in the process's own pid namespace; 0 if it is about no thread */
    /* Return addresses, from the innermost outwards. They are named as of the record's time. */
    const uint64_t *addresses;
    size_t address_count;
};
