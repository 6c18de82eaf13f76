/*
 * A file that a process writes while we read it, at a path where anyone may put anything. It must
 * be a regular file of the process's user. What it held before the program began is passed over,
 * and if it is rewritten or replaced, reading starts again.
 */
#pragma once

#include "base/error.h"
#include "target/process.h"

#define FOLLOWED_MARK_BYTES 128

struct followed_file {
    char *path; /* as the process sees it */
    int descriptor;
    uint64_t offset;
    uint64_t size;
    bool is_fresh;     /* all that we read from it was surely written since the exec */
    bool is_inherited; /* it surely existed before the exec */
    bool is_older_than_pid;
    struct error *refusal;
    /* The bytes before `offset`. If they change, the file was rewritten. */
    uint8_t mark[FOLLOWED_MARK_BYTES];
    size_t mark_size;
};

enum followed_state {
    FOLLOWED_ABSENT,
    FOLLOWED_CONTINUES,
    FOLLOWED_STARTS_AGAIN,
};

/* Takes the path, which is from malloc. */
struct followed_file followed_file_at(char *path);

/* Opens the file if need be, and learns its size. */
enum followed_state followed_file_check(struct followed_file *file, const struct process *process);

/* The next bytes, as far as the last check saw. Returns how many. */
size_t followed_file_read(struct followed_file *file, void *bytes, size_t size);

/* Deletes the file, if it is still at its path and was made since the pid was. */
void followed_file_remove(struct followed_file *file, const struct process *process);

void followed_file_free(struct followed_file *file);
