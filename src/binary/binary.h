/*
 * One ELF file, as far as a stack walk needs it. Opening reads only the headers, and the rest is
 * read on first use. Addresses are the file's own virtual addresses.
 *
 * Two threads may use a binary at once: the recorder walks stacks in one, and names them
 * (binary/names.h) in another, and no call here waits for that slow work.
 */
#pragma once

#include "base/error.h"
#include "binary/cfi.h"

struct binary;

struct binary_info {
    const char *path;
    const char *soname; /* "" if none */
    const uint8_t *build_id;
    size_t build_id_size;
    unsigned word_size;
    unsigned machine; /* e_machine */
    uint64_t entry;
};

enum symbol_kind {
    SYMBOL_NONE,
    SYMBOL_LABEL, /* local and untyped */
    SYMBOL_STATIC,
    SYMBOL_EXTERN,
};

struct symbol {
    uint64_t address;
    uint64_t size;
};

/*
 * Takes the descriptor, on failure too. `path` is the file's name as its process sees it. `root` is
 * that process's root directory, for debug files, or -1 for ours; it stays the caller's.
 */
struct error *binary_open(int descriptor, const char *path, int root, struct binary **binary);

/* For a file that is only of use if it is there and is a binary. Otherwise NULL. */
struct binary *binary_open_path(const char *path);

/* From a copy of a whole file, such as the vDSO. */
struct error *binary_open_image(const void *bytes, size_t size, const char *name,
                                struct binary **binary);

struct binary *binary_retain(struct binary *binary);
void binary_release(struct binary *binary);

const struct binary_info *binary_info(const struct binary *binary);

/* The address of the first byte of an executable mapping that starts at `offset` in the file. */
bool binary_address_of_mapping(const struct binary *binary, uint64_t offset, uint64_t *address);

/* How many bytes arrived. */
size_t binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size);

/* A defined symbol of `.dynsym`. Quick enough to ask of every library that a process loads. */
bool binary_find_export(struct binary *binary, const char *name, struct symbol *symbol);

/* The same, but `.symtab` too, by a linear search. */
bool binary_find_symbol(struct binary *binary, const char *name, struct symbol *symbol);

struct symbol_search {
    const char *name;
    bool is_found;
    struct symbol symbol;
};

/* Several at the cost of one. */
void binary_find_symbols(struct binary *binary, struct symbol_search *searches, size_t count);

bool binary_find_section(const struct binary *binary, const char *name, struct symbol *bounds);

/* `.bss`, which only a process has. */
bool binary_find_zeroed_data(const struct binary *binary, struct symbol *bounds);

/* From `.eh_frame`; else from `.debug_frame`, here or in an installed debug file. */
bool binary_unwind_row(struct binary *binary, uint64_t address, struct cfi_row *row);

/*
 * For code that has no unwind row: the bounds of the function around `address`, from the file's own
 * symbols, from the entries of a PLT, or from `.init` and `.fini`.
 */
bool binary_function_bounds(struct binary *binary, uint64_t address, struct symbol *bounds);
