#include "binary/cfi_table.h"

#include <dwarf.h>
#include <pthread.h>

#include "binary/cfi_entry.h"
#include "binary/spans.h"

#define HEADER_VERSION 1
#define HEADER_LIMIT ((size_t)24)
#define HEADER_ROW_BYTES 8
/* The only one that linkers write. */
#define HEADER_ROW_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4)

struct cfi_table {
    pthread_mutex_t lock; /* over the lazy reads */
    struct cfi_section section;
    /* The sorted rows of `.eh_frame_hdr` lead to the entries; without any, our own index does. */
    struct cfi_section header;
    uint64_t header_rows_at;
    uint64_t header_row_count;
    struct spans index;
};

static struct cfi_table *table_new(void)
{
    struct cfi_table *table = allocate_zeroed(1, sizeof *table);
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

static void build_index(struct cfi_table *table)
{
    uint64_t offset = 0;
    do {
        struct cfi_entry entry;
        /* Linkers leave the `.debug_frame` entries of discarded code at address 0. */
        if (cfi_entry_read(&table->section, offset, &entry) &&
            (entry.start || !table->section.is_debug_frame))
            spans_add(&table->index, entry.start, entry.size, offset);
    } while (cfi_entry_skip(&table->section, &offset));
    spans_sort(&table->index);
}

struct cfi_table *cfi_table_from_eh_frame(const void *bytes, size_t size, uint64_t address,
                                          unsigned word_size)
{
    struct cfi_table *table = table_new();
    size = MIN(size, ELF_TABLE_LIMIT);
    if (size)
        table->section.contents =
            (struct lazy_bytes){.bytes = bytes_copy(bytes, size), .size = size, .address = address};
    table->section.word_size = word_size;
    build_index(table);
    return table;
}

/* Gives the address of `.eh_frame`, or 0. */
static uint64_t read_header(struct cfi_table *table, const struct elf_file *file)
{
    const struct elf_segment *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    if (!segment)
        return 0;
    struct cfi_section *header = &table->header;
    header->contents = lazy_bytes_at(file, segment->address, segment->size);
    header->word_size = file->word_size;
    size_t size = MIN(header->contents.size, HEADER_LIMIT);
    struct cursor in = lazy_bytes_get(&header->contents, 0, size);
    uint8_t version = cursor_u8(&in);
    uint8_t address_encoding = cursor_u8(&in);
    uint8_t count_encoding = cursor_u8(&in);
    uint8_t row_encoding = cursor_u8(&in);
    uint64_t address = cfi_read_pointer(header, &in, address_encoding);
    if (in.failed || version != HEADER_VERSION)
        return 0;
    uint64_t count = cfi_read_pointer(header, &in, count_encoding);
    table->header_rows_at = size - in.left;
    if (!in.failed && row_encoding == HEADER_ROW_ENCODING &&
        count <= (header->contents.size - table->header_rows_at) / HEADER_ROW_BYTES)
        table->header_row_count = count;
    return address;
}

struct cfi_table *cfi_table_of_eh_frame(const struct elf_file *file)
{
    struct cfi_table *table = table_new();
    uint64_t address = read_header(table, file);
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (!address && section)
        address = section->address;
    if (!address)
        return table;
    uint64_t limit = section && section->address == address ? section->size : UINT64_MAX;
    table->section.contents = lazy_bytes_at(file, address, limit);
    table->section.word_size = file->word_size;
    if (table->header_row_count == 0)
        build_index(table);
    return table;
}

struct cfi_table *cfi_table_of_debug_frame(const struct elf_file *file)
{
    struct cfi_table *table = table_new();
    const struct elf_section *section = file ? elf_file_section(file, ".debug_frame") : NULL;
    if (!section)
        return table;
    struct buffer contents = {0};
    error_free(elf_section_load(file, section, &contents));
    table->section =
        (struct cfi_section){.contents = {.bytes = contents.bytes, .size = contents.size},
                             .word_size = file->word_size,
                             .is_debug_frame = true};
    build_index(table);
    return table;
}

enum header_column {
    ENTRY_START,
    ENTRY_ADDRESS
};

static uint64_t header_cell(struct cfi_table *table, uint64_t row, enum header_column column)
{
    struct lazy_bytes *header = &table->header.contents;
    struct cursor in =
        lazy_bytes_get(header, table->header_rows_at + row * HEADER_ROW_BYTES, HEADER_ROW_BYTES);
    cursor_skip(&in, column * sizeof(uint32_t));
    return header->address + (int32_t)cursor_u32(&in);
}

static uint64_t header_rows_up_to(struct cfi_table *table, uint64_t address)
{
    uint64_t low = 0;
    for (uint64_t high = table->header_row_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (header_cell(table, middle, ENTRY_START) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The offset of the only entry that may cover the address; UINT64_MAX if none. */
static uint64_t search(struct cfi_table *table, uint64_t address)
{
    uint64_t rows = header_rows_up_to(table, address);
    if (rows)
        return header_cell(table, rows - 1, ENTRY_ADDRESS) - table->section.contents.address;
    const struct span *span = spans_find(&table->index, address);
    return span ? span->value : UINT64_MAX;
}

uint64_t cfi_table_next_start(struct cfi_table *table, uint64_t address)
{
    size_t next = spans_count_up_to(&table->index, address);
    uint64_t start =
        next < table->index.all.count ? table->index.all.items[next].start : UINT64_MAX;
    pthread_mutex_lock(&table->lock);
    uint64_t row = header_rows_up_to(table, address);
    if (row < table->header_row_count)
        start = header_cell(table, row, ENTRY_START);
    pthread_mutex_unlock(&table->lock);
    return start;
}

bool cfi_table_find(struct cfi_table *table, uint64_t address, struct cfi_row *row)
{
    struct cfi_entry entry;
    pthread_mutex_lock(&table->lock);
    bool found = cfi_entry_read(&table->section, search(table, address), &entry);
    pthread_mutex_unlock(&table->lock);
    return found && address - entry.start < entry.size &&
           cfi_entry_run(&table->section, &entry, address, row);
}

void cfi_table_free(struct cfi_table *table)
{
    if (!table)
        return;
    pthread_mutex_destroy(&table->lock);
    lazy_bytes_free(&table->section.contents);
    lazy_bytes_free(&table->header.contents);
    spans_free(&table->index);
    free(table);
}
