#include "trace/batch.h"

#include <string.h>

#include "base/file.h"
#include "trace/schema.h"

/* Together these keep every part below a chunk's limit. */
#define PART_BYTES MIB
#define TEXT_LIMIT MIB
#define BYTES_LIMIT (16 * MIB)

struct column {
    struct buffer bytes;
    uint64_t last;  /* what the next distance or id is measured from */
    bool is_needed; /* an empty field of any kind is one zero byte, which goes without saying */
};

struct part {
    struct buffer types;
    struct column columns[RECORD_TYPE_LIMIT][RECORD_COLUMN_LIMIT];
    uint64_t newest_stack;
    size_t size;
    uint32_t segments;
};

struct batch {
    VECTOR(struct part *) parts;
    size_t size;
};

struct batch *batch_new(void)
{
    return allocate_zeroed(1, sizeof(struct batch));
}

static void add_number(struct part *part, struct column *column, uint64_t number)
{
    size_t before = column->bytes.size;
    buffer_add_varint(&column->bytes, number);
    column->is_needed |= number != 0;
    part->size += column->bytes.size - before;
}

static void add_bytes(struct part *part, struct column *column, const void *bytes, size_t size)
{
    buffer_add(&column->bytes, bytes, size);
    column->is_needed |= size != 0;
    part->size += size;
}

static void add_text(struct part *part, struct column *column, const char *text)
{
    if (text)
        add_bytes(part, column, text, strnlen(text, TEXT_LIMIT));
    add_number(part, column, 0);
}

static void add_span(struct part *part, struct column *column, const struct byte_span *span)
{
    size_t size = MIN(span->size, BYTES_LIMIT);
    add_number(part, column, size);
    add_bytes(part, column, span->bytes, size);
}

/* The first column of a list's items is never left out, so that it bounds the counts. */
static void add_count(struct part *part, struct column *columns, size_t count)
{
    add_number(part, &columns[0], count);
    columns[1].is_needed |= count != 0;
}

static void add_ids(struct part *part, struct column *columns, const struct id_list *ids)
{
    add_count(part, columns, ids->count);
    for (size_t i = 0; i < ids->count; i++)
        add_number(part, &columns[1], id_encode(&columns[1].last, ids->items[i]));
}

static void add_scopes(struct part *part, struct column *columns, const struct scope_list *scopes)
{
    add_count(part, columns, scopes->count);
    for (size_t i = 0; i < scopes->count; i++) {
        const struct scope *scope = &scopes->items[i];
        add_number(part, &columns[1], delta_encode(&columns[1].last, scope->function));
        add_number(part, &columns[2], scope->line);
        add_text(part, &columns[3], scope->file);
    }
}

static void add_field(struct part *part, struct column *column, enum field_kind kind,
                      const void *value)
{
    uint64_t newest_stack = part->newest_stack;
    switch (kind) {
    case FIELD_NUMBER:
        add_number(part, column, *(const uint64_t *)value);
        break;
    case FIELD_DELTA:
        add_number(part, column, delta_encode(&column->last, *(const uint64_t *)value));
        break;
    case FIELD_STACK:
        add_number(part, column, delta_encode(&newest_stack, *(const uint64_t *)value));
        break;
    case FIELD_TEXT:
        add_text(part, column, *(const char *const *)value);
        break;
    case FIELD_BYTES:
        add_span(part, column, value);
        break;
    case FIELD_IDS:
        add_ids(part, column, value);
        break;
    case FIELD_SCOPES:
        add_scopes(part, column, value);
        break;
    }
}

void batch_add(struct batch *batch, const struct record *record)
{
    if (!batch->parts.count || vector_last(&batch->parts)->size > PART_BYTES)
        vector_push(&batch->parts, allocate_zeroed(1, sizeof(struct part)));
    struct part *part = vector_last(&batch->parts);
    size_t before = part->size++;
    buffer_add_byte(&part->types, record->type);
    struct column *column = part->columns[record->type];
    for (const struct field *field = schema_find(record->type)->fields; field->name; field++) {
        add_field(part, column, field->kind, (const char *)record + field->offset);
        column += field_columns(field);
    }
    if (record->type == RECORD_STACK)
        part->newest_stack = stack_record_newest(&record->stack);
    part->segments += record->type == RECORD_SEGMENT;
    batch->size += part->size - before;
}

size_t batch_size(const struct batch *batch)
{
    return batch->size;
}

size_t batch_part_count(const struct batch *batch)
{
    return batch->parts.count;
}

size_t batch_part_size(const struct batch *batch, size_t index)
{
    return batch->parts.items[index]->size;
}

static void write_column(struct chunk_body *body, const struct buffer *column)
{
    buffer_add_varint(&body->bytes, column->size);
    buffer_add(&body->bytes, column->bytes, column->size);
    vector_push(&body->column_ends, body->bytes.size);
}

void batch_part_write(const struct batch *batch, size_t index, struct chunk_body *body)
{
    const struct part *part = batch->parts.items[index];
    write_column(body, &part->types);
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        for (size_t number = 0; number < RECORD_COLUMN_LIMIT; number++) {
            if (!part->columns[type][number].is_needed)
                continue;
            buffer_add_byte(&body->bytes, type);
            buffer_add_byte(&body->bytes, number);
            write_column(body, &part->columns[type][number].bytes);
        }
    }
    buffer_add_byte(&body->bytes, 0);
    body->segments += part->segments;
}

static void part_free(struct part *part)
{
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        for (size_t number = 0; number < RECORD_COLUMN_LIMIT; number++)
            buffer_free(&part->columns[type][number].bytes);
    }
    buffer_free(&part->types);
    free(part);
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    vector_each (part, &batch->parts)
        part_free(*part);
    vector_free(&batch->parts);
    free(batch);
}
