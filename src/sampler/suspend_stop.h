/* A stopped thread's registers, and the system call that it was in. */
#pragma once

#include <stddef.h>
#include <sys/types.h>
#include <sys/user.h>

#include "binary/x86.h"

#define CALL_ARGUMENTS 6

/* What a stop does to a call. The kernel restarts those that are not listed, or lets them end. */
enum call_kind {
    CALL_OTHER,
    CALL_WAIT, /* does nothing but wait, and is restarted */
    CALL_EXEC,
    /* These fail with EINTR. */
    CALL_EPOLL,
    CALL_EPOLL_TIMESPEC,
    CALL_SIGNAL_WAIT,
    CALL_SEMAPHORE,
    CALL_SEMAPHORE_TIMED,
    CALL_IO_EVENTS,
    CALL_UNTIMED, /* whose timeout, if it has one, we cannot learn */
    /* These do on a socket with a timeout. */
    CALL_RECEIVE,
    CALL_SEND,
    CALL_CONNECT,
    /* And these may also be cut short. */
    CALL_READ,
    CALL_WRITE,
    CALL_RANDOM,
};

struct thread_stop {
    struct registers registers;
    unsigned word_size;
    bool in_call;
    enum call_kind call;
    unsigned time_size; /* of each field of the call's struct timespec */
    uint64_t arguments[CALL_ARGUMENTS];
    int64_t result;
};

bool thread_stop_read(pid_t tid, struct thread_stop *stop);

void thread_stop_set_result(pid_t tid, int64_t result);

/* A thread's registers as a partial write left them. */
struct write_return {
    struct user_regs_struct raw;
};

/* Moves the arguments of a 64-bit thread's partial write on to the rest. False if it cannot. */
bool thread_stop_skip_written(pid_t tid, struct write_return *saved);

/* Puts the thread back where that write returned, with `more` added to its result. */
void thread_stop_return_from_write(pid_t tid, const struct write_return *saved, uint64_t more);

/*
 * Has a 64-bit thread go on with a system call that does not return, by way of an instruction in
 * its vDSO. False if there is none.
 */
bool thread_stop_make_call(pid_t tid, uint64_t vdso, long number, const uint64_t arguments[3]);
