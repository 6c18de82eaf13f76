/*
 * One recording that the viewer has started. Its recorder is a `jitsight record` of its own, so the
 * recording is an ordinary file, and is safe whatever becomes of the viewer.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"
#include "record/steering.h"

enum take_kind {
    TAKE_ATTACH,
    TAKE_LAUNCH, /* the program shares the terminal, and outlives a viewer that is killed */
    TAKE_RUN,    /* from the page: it has no terminal, and the end of its output is kept */
};

struct take_plan {
    enum take_kind kind;
    const char *title;
    const char *path;
    VECTOR(const char *) words; /* for `record`, after its output */
    bool is_paused;
};

struct take {
    enum take_kind kind;
    char *title;
    char *path;
    pid_t recorder;  /* 0 once it has ended */
    int exit_status; /* as a shell gives it */
    bool is_paused;
    int output; /* a pipe, or -1 */
    struct buffer output_tail;
    struct stat earlier; /* the file that stood at `path` before; all zero if none */
};

/* The recorder gets `mask` as its signal mask. Free the take even after an error. */
struct error *take_start(const struct take_plan *plan, const sigset_t *mask, struct take *take);

/* False until the recording has really started: a bare header may yet be taken back. */
bool take_look(const struct take *take, struct stat *file);

/* Neither blocks. */
void take_read_output(struct take *take);
void take_reap(struct take *take);

/* `*saved` is as from `control_ask`. */
struct error *take_steer(struct take *take, enum steering_action action, char **saved);

/* The recorder passes it on to a program that it launched, or else ends. */
void take_signal(const struct take *take, int number);

void take_free(struct take *take);
