/* Brings the page to the user: in a browser here, or by saying how to reach it from elsewhere. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether there is a display, or the user has named a browser. */
bool browser_is_at_hand(void);

/* `scratch` is a private folder, or NULL; the browser gets `mask`. False if none was started. */
bool browser_open(const char *url, const char *scratch, const sigset_t *mask);

/* The `ssh -L` line, on standard error. */
void browser_explain_tunnel(uint16_t port);
