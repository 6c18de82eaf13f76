/* One command through the JVM's attach interface, which `jcmd` uses too. Every wait is bounded. */
#pragma once

#include "base/buffer.h"
#include "runtime/hotspot/jvm.h"

/* How much of the JVM's own words a message shows. */
#define ATTACH_QUOTE_LIMIT ((size_t)200)

struct attach_command {
    const char *words[4]; /* its name and three arguments, which may be NULL */
};

/* `answer`, which starts empty, gets what the command printed. That is untrusted. */
struct error *attach_ask(struct jvm *jvm, struct attach_command command, uint64_t patience,
                         struct buffer *answer);
