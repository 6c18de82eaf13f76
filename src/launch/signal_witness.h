/*
 * A signal does not say whether it was sent to us or to our process group, which the program is in
 * too. Passing on the second kind would deliver it twice, and many programs take a second
 * interrupt for "quit without saving". So an idle process in the group is asked if it got it too.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct signal_witness {
    pid_t pid;
    int socket; /* -1 if there is no witness */
};

enum testimony {
    WITNESS_SILENT,
    WITNESS_SAW_IT,
    WITNESS_DID_NOT,
};

/*
 * If we are killed, it waits for the program's end, deletes the folder, which may be NULL, and
 * ends. Call it before any thread starts.
 */
struct signal_witness signal_witness_start(pid_t program, const char *scratch_directory);

/* `sender` is 0 for the kernel. */
enum testimony signal_witness_ask(struct signal_witness *witness, int number, pid_t sender);

void signal_witness_stop(struct signal_witness *witness);
