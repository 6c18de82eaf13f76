/* More parsers for fuzz_small, which are too many for one file. */
#pragma once

#include "base/cursor.h"

/* What each VM's binary says of its version and its layout. */
void fuzz_read_binary_facts(struct cursor in);

/* A command line, with a zero byte after each word, for options of every kind of value. */
void fuzz_read_options(struct cursor in);

/* The same for the four texts by which the server judges a request. */
void fuzz_read_credentials(struct cursor in);

/* A name, as `diff` makes it comparable. */
void fuzz_read_unstable_name(struct cursor in);

/* The text of /proc/kallsyms, and of /proc/PID/syscall. */
void fuzz_read_kernel_lists(struct cursor in);

/* The source map of a class that Kotlin compiled. */
void fuzz_read_source_map(struct cursor in);

/* A file of Node's options, of either kind, and then a line for a shell. */
void fuzz_read_node_options(struct cursor in);
