/* The bodies of the events about a runtime's activity, which both ends of the channel include. */
#pragma once

#include "activity_kind.h"
#include "channel_format.h"

/* What --trace asks of agents: see sender_request.h. */
#define ACTIVITY_VARIABLE "JITSIGHT_TRACE"

/* Set if WISH_COLLECT will come, for an agent that needs a thread only to hear of that. */
#define ACTIVITY_COLLECT_VARIABLE "JITSIGHT_GC_FIRST"

/* Functions and paths are numbered from 1 in each process, and below this. */
#define ACTIVITY_NUMBER_LIMIT (UINT32_C(1) << 23)

/* Stands for the callers that a path lacks. */
#define ACTIVITY_PATH_TRUNCATED UINT32_MAX

/* CHANNEL_ACTIVITY. Followed by the name and the detail, each with a terminator. */
struct channel_activity {
    uint64_t start;
    uint64_t duration;
    uint64_t count;
    uint64_t bytes;
    uint64_t address;
    uint32_t kind;
    uint32_t path; /* or 0 */
    uint32_t tid;  /* of the thread that it is about */
    uint32_t unused;
};

/* CHANNEL_COVERAGE. Followed by the method, with a terminator. */
struct channel_coverage {
    uint32_t kind;
    uint32_t flags;
};

/* CHANNEL_FUNCTION. Followed by the name, the signature, the module and the file. */
struct channel_function {
    uint32_t number;
    uint32_t line;
    uint32_t flags;
};

enum channel_function_flag {
    CHANNEL_FUNCTION_MANAGED = 1,
    CHANNEL_FUNCTION_GENERATED = 2, /* its name says little, so its position is shown */
};

/* CHANNEL_PATH: the path `parent`, which has a lower number or is none, and one more frame. */
struct channel_path {
    uint32_t number;
    uint32_t parent;
    uint32_t function;
    uint32_t line;
};

/* CHANNEL_NOTE has only a cause and a fix, each with a terminator. */
