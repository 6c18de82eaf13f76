/* A recorder that attaches loads the hook with its own name in `exports.recorder`. */
#pragma once

enum invitation {
    INVITATION_NONE, /* the hook was preloaded */
    INVITATION_TAKEN,
    INVITATION_REFUSED, /* another recorder still listens */
};

enum invitation invitation_take(void *environment, void *exports);

/* Sets `exports.verdict`: "loaded", or else why not. */
void invitation_answer(void *environment, void *exports, const char *verdict);
