/*
 * Call frame information: how to find a frame's caller, by `.eh_frame` or `.debug_frame`.
 *
 * libdw reads these only from an ELF file and does not give a function's bounds. JITs hand over
 * bare tables, and code without symbols is named by its bounds, so we read them ourselves.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "binary/x86.h"

enum cfi_rule_kind {
    CFI_SAME,          /* not mentioned, or unchanged */
    CFI_UNDEFINED,     /* for the return address: this is the outermost frame */
    CFI_AT_OFFSET,     /* saved at CFA + offset */
    CFI_IS_OFFSET,     /* is CFA + offset */
    CFI_IS_REGISTER,   /* is `base` + offset */
    CFI_AT_EXPRESSION, /* saved where the expression says, which starts with the CFA pushed */
    CFI_IS_EXPRESSION,
};

struct cfi_rule {
    uint8_t kind;
    uint8_t base; /* an x86_register */
    uint16_t expression_size;
    int32_t offset;
    const uint8_t *expression; /* lives as long as the table; has DWARF's register numbers */
};

struct cfi_row {
    struct cfi_rule cfa;                           /* CFI_IS_REGISTER or CFI_IS_EXPRESSION */
    struct cfi_rule registers[X86_REGISTER_COUNT]; /* X86_PC is the return address */
    bool is_signal_frame;
    uint64_t function_start;
    uint64_t function_end;
};

struct cfi_table;

/* Copies a bare `.eh_frame` that stood at `address`, as a JIT gives it. */
struct cfi_table *cfi_table_from_eh_frame(const void *bytes, size_t size, uint64_t address,
                                          unsigned word_size);

/* False if no sound entry covers the address. */
bool cfi_table_find(struct cfi_table *table, uint64_t address, struct cfi_row *row);

void cfi_table_free(struct cfi_table *table);
