/* The entries of `.eh_frame` and `.debug_frame`: DWARF 5, section 6.4.1, and the LSB's changes. */
#pragma once

#include "binary/cfi.h"
#include "binary/lazy_bytes.h"

struct cfi_section {
    struct lazy_bytes contents;
    unsigned word_size;
    bool is_debug_frame;
};

/* A frame description entry (FDE), with what its common information entry (CIE) says. */
struct cfi_entry {
    uint64_t start, size;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
    struct cursor common_instructions;
    struct cursor instructions;
};

/* False if what stands at the offset is no sound FDE. */
bool cfi_entry_read(struct cfi_section *section, uint64_t offset, struct cfi_entry *entry);

/* Steps over an entry of either kind. False at the end of the section. */
bool cfi_entry_skip(struct cfi_section *section, uint64_t *offset);

/* Reads a pointer in a DW_EH_PE encoding. `in` lies in the section. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *in, uint8_t encoding);

/* Runs the entry's instructions as far as the address. */
bool cfi_entry_run(const struct cfi_section *section, const struct cfi_entry *entry,
                   uint64_t address, struct cfi_row *row);
