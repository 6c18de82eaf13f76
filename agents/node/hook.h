/* What the hook's parts share. V8 gives most of its callbacks no context. */
#pragma once

#include "sender.h"
#include "v8_api.h"

extern struct sender hook_sender;

/* Whoever loads the hook passes its arguments in `exports`. False unless that one is a string. */
bool hook_read_text(void *environment, void *exports, const char *name, char *text, size_t size);
