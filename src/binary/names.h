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
    /* The physical function, then each that is inlined in the one before. None without a name. */
    struct native_scope scopes[NATIVE_SCOPE_LIMIT];
    size_t scope_count;
};

struct names;

/* Retains the binary. */
struct names *names_open(struct binary *binary);

/* The strings last until the next call. */
void names_find(struct names *names, uint64_t address, struct native_name *name);

/* Why some names or lines are missing (a damaged or oversized table), or NULL. */
const struct error *names_trouble(const struct names *names);

void names_close(struct names *names);
