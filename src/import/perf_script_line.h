/* The two kinds of line that `perf script` prints. Both parsers cut the line into its parts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* COMM [PID/]TID [CPU] [MODE] [TIME:] [PERIOD] [EVENT:] REST */
struct script_header {
    const char *command;
    uint32_t pid;
    uint32_t tid;
    bool has_time;
    uint64_t time;
    uint64_t period;   /* or 0 */
    const char *event; /* or NULL */
    char *rest;
    char *frame; /* in `rest`, or NULL: it stands there if the sample has no call chain */
};

/* ADDRESS SYMBOL[+0xOFFSET] [(MODULE)] */
struct script_frame {
    uint64_t address;
    char *symbol;
    const char *module; /* or NULL */
};

/* Both leave a line of another kind as it is. */
bool script_header_parse(char *line, struct script_header *header);
bool script_frame_parse(char *line, struct script_frame *frame);
