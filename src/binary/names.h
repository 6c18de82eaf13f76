/*
 * What an address in a binary is called: its symbol, and with DWARF its line and the functions that
 * were inlined there. Debug files are looked for on first use, which can be slow. For one thread.
 */
#pragma once

#include "binary/binary.h"

#define NATIVE_SCOPE_LIMIT 64

struct native_scope {
    const char *name;      /* demangled, without parameters or a compiler's `.cold`, `.isra.0` */
    const char *signature; /* "(int) const", or "" */
    const char *file;      /* where the function is defined, or "" */
    uint32_t first_line;
    uint32_t line;         /* of the address, or of the call that the next scope stands for */
    const char *line_file; /* "" unless that line is in another file */
};

struct native_name {
    /* The piece of machine code around the address, by symbol or unwind table; size 0 if unknown.
     */
    struct symbol bounds;
    enum symbol_kind kind; /* of the symbol that names it */
    /* The physical function, then each that is inlined in the one before. None without a name. */
    struct native_scope scopes[NATIVE_SCOPE_LIMIT];
    size_t scope_count;
};

struct names;

/* Retains the binary. */
struct names *names_open(struct binary *binary);

/* The strings last until the next call. */
void names_find(struct names *names, uint64_t address, struct native_name *name);

/* The same by symbols alone, which is quicker. */
void names_find_symbol(struct names *names, uint64_t address, struct native_name *name);

/* Whether there is DWARF. Known after the first look-up. */
bool names_have_lines(const struct names *names);

/* Calls `use` for the first `limit` untyped symbols after the start of `bounds`, and within it. */
typedef void label_user(uint64_t offset, const char *name, void *context);
void names_each_label(struct names *names, struct symbol bounds, size_t limit, label_user *use,
                      void *context);

#define TAIL_CHAIN_LIMIT 8

/* Functions that were entered and left by a jump, from the outermost. */
struct tail_chain {
    uint64_t addresses[TAIL_CHAIN_LIMIT]; /* of their jumps */
    size_t count;
    bool is_whole; /* if not, only the first function is sure, and its address is its start */
};

/*
 * What DWARF proves to lie between a call, given by its last byte, and the frame below it. `callee`
 * is the start of that frame's code, or 0 if that is in another binary.
 */
void names_find_tail_chain(struct names *names, uint64_t call, uint64_t callee,
                           struct tail_chain *chain);

/* Why some names or lines are missing (a damaged or oversized table), or NULL. */
const struct error *names_trouble(const struct names *names);

void names_close(struct names *names);
