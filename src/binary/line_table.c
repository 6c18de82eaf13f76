/* DWARF 5, section 6.2.5. */
#include "binary/line_table.h"

#include <dwarf.h>

#define ROWS_PER_BOOKMARK 64
#define LAST_OPERATION 255

/* The machine, just after it gave a row. */
struct line_state {
    struct cursor in;
    uint64_t address;
    struct line_position position;
    bool ends_sequence;
};

static void run_extended(struct line_state *state)
{
    struct cursor operands = cursor_take(&state->in, cursor_varint(&state->in));
    uint8_t operation = cursor_u8(&operands);
    if (operation == DW_LNE_set_address)
        state->address = cursor_unsigned(&operands, operands.left);
    state->ends_sequence = operation == DW_LNE_end_sequence;
}

static uint64_t special_advance(const struct line_header *header, unsigned operation)
{
    return (uint64_t)((operation - header->first_special) / header->line_range) *
           header->instruction_size;
}

/* Whether the operation gives a row. */
static bool run_operation(const struct line_header *header, struct line_state *state)
{
    struct cursor *in = &state->in;
    unsigned operation = cursor_u8(in);
    if (operation >= header->first_special) {
        state->address += special_advance(header, operation);
        state->position.line +=
            header->line_base + (operation - header->first_special) % header->line_range;
        return true;
    }
    switch (operation) {
    case 0:
        run_extended(state);
        return state->ends_sequence;
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        state->address += cursor_varint(in) * header->instruction_size;
        break;
    case DW_LNS_const_add_pc:
        state->address += special_advance(header, LAST_OPERATION);
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += cursor_u16(in);
        break;
    case DW_LNS_advance_line:
        state->position.line += (uint32_t)cursor_signed_varint(in);
        break;
    case DW_LNS_set_file:
        state->position.file = cursor_varint(in);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[operation - 1]; i++)
            cursor_varint(in);
    }
    return false;
}

static bool next_row(const struct line_header *header, struct line_state *state)
{
    if (state->ends_sequence)
        *state = (struct line_state){.in = state->in, .position = {.file = 1, .line = 1}};
    while (state->in.left)
        if (run_operation(header, state))
            return true;
    return false;
}

/* `state` is at the sequence's first row, and is left at its last. */
static void add_sequence(struct line_table *table, const struct line_header *header,
                         struct line_state *state)
{
    /* Linkers leave discarded code at address 0 or 1. */
    bool is_discarded = state->address <= 1;
    struct line_state bookmark = *state;
    for (size_t rows = 1; !state->ends_sequence && next_row(header, state); rows++) {
        if (rows % ROWS_PER_BOOKMARK && !state->ends_sequence)
            continue;
        if (!is_discarded && state->address > bookmark.address) {
            spans_add(&table->stretches, bookmark.address, state->address - bookmark.address,
                      table->bookmarks.count);
            vector_push(&table->bookmarks, bookmark);
        }
        bookmark = *state;
    }
}

bool line_table_build(struct line_table *table, const struct line_header *header)
{
    struct line_state state = {.in = header->program, .ends_sequence = true};
    while (next_row(header, &state))
        add_sequence(table, header, &state);
    spans_sort(&table->stretches);
    return !state.in.failed;
}

bool line_table_find(const struct line_table *table, const struct line_header *header,
                     uint64_t address, struct line_position *position)
{
    const struct span *stretch = spans_find(&table->stretches, address);
    if (!stretch)
        return false;
    struct line_state state = table->bookmarks.items[stretch->value];
    do
        *position = state.position;
    while (next_row(header, &state) && state.address <= address);
    return true;
}

void line_table_free(struct line_table *table)
{
    vector_free(&table->bookmarks);
    spans_free(&table->stretches);
}
