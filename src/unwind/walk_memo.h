/*
 * A thread's last walk, step by step. Most of a stack is still there a millisecond later: once a
 * walk is where the last one was, and every word that the last one read from there on is unchanged,
 * the rest would come out the same and is skipped.
 */
#pragma once

#include "unwind/walk.h"

struct memo_step {
    uint64_t sp;
    uint64_t state; /* a hash of all else that the step starts from; 0 if no walk may join here */
    uint32_t frames;
    uint32_t reads;
};

/* All zero is empty. */
struct walk_memo {
    /* From the root inwards. A step's counts are of what it and the steps after it added. */
    VECTOR(struct memo_step) steps;
    VECTOR(struct stack_read) reads;
    uint64_t epoch;
    uint64_t time;
};

/* One walk's use of a memo. */
struct memo_pass {
    struct walk_memo *memo;
    VECTOR(struct memo_step) steps; /* this walk's; their counts are of what came before them */
    size_t candidates;              /* how many of the memo's steps are not below the walk yet */
    size_t sound_reads;             /* how many of its reads still hold, once `checked` */
    bool checked;
    bool joined;
    uint64_t callee; /* the address of the last frame before the present step */
};

/* `epoch` changes whenever an address may have come to mean something else. */
void memo_pass_begin(struct memo_pass *pass, struct walk_memo *memo, const struct walk *walk,
                     uint64_t epoch);

/* Before each step. True if the walk has joined the last one, and so is complete. */
bool memo_pass_joins(struct memo_pass *pass, const struct walk *walk);

/* Returns how many outer frames were skipped. Only a proven, complete walk is remembered. */
size_t memo_pass_end(struct memo_pass *pass, const struct walk *walk, bool remember);

/* Leaves the memo empty and usable. */
void walk_memo_free(struct walk_memo *memo);
