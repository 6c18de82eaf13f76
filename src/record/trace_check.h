/* Whether a VM can give what --trace asks for: better said before the run than by an empty table.
 */
#pragma once

#include "base/error.h"
#include "runtime/activity.h"

struct subject;

/* A word of --trace, and the kind that it stands for. */
struct trace_word {
    const char *word;
    uint32_t bit;
};

/* Ends with an item that is all zero. */
extern const struct trace_word trace_words[];

/* The kinds as --trace takes them, from malloc. */
char *trace_words_of(uint32_t kinds);

/* `program` is a file's base name. One that is no VM may yet start one, so it only gets a warning.
 */
struct error *trace_check_launch(const struct trace_options *tracing, const char *program);

/* Also has the process's runtimes begin. */
struct error *trace_begin_attach(const struct trace_options *tracing, struct subject *subject);
