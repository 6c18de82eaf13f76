#include "trace/batch.h"

#include <string.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/vector.h"
#include "trace/schema.h"

/* Together these keep every part below a chunk's limit. */
#define PART_BYTES MIB
#define TEXT_LIMIT MIB
#define BYTES_LIMIT (16 * MIB)

struct part_start {
    size_t offset;
    uint32_t segments;
};

struct batch {
    struct buffer records;
    struct buffer fields; /* of the record being added, until its length is known */
    VECTOR(struct part_start) parts;
    struct deltas deltas;
};

struct batch *batch_new(void)
{
    return allocate_zeroed(1, sizeof(struct batch));
}

static void encode_text(struct buffer *out, const char *text)
{
    if (text)
        buffer_add(out, text, strnlen(text, TEXT_LIMIT));
    buffer_add_byte(out, 0);
}

static void encode_bytes(struct buffer *out, const struct byte_span *span)
{
    size_t size = MIN(span->size, BYTES_LIMIT);
    buffer_add_varint(out, size);
    buffer_add(out, span->bytes, size);
}

/* Each list starts from zero, so that the same calls give the same bytes for zstd to find. */
static void encode_ids(struct buffer *out, const struct id_list *ids)
{
    uint64_t last = 0;
    buffer_add_varint(out, ids->count);
    for (size_t i = 0; i < ids->count; i++)
        buffer_add_varint(out, delta_encode(&last, ids->items[i]));
}

static void encode_scopes(struct buffer *out, const struct scope_list *scopes, uint64_t *last)
{
    buffer_add_varint(out, scopes->count);
    for (size_t i = 0; i < scopes->count; i++) {
        buffer_add_varint(out, delta_encode(last, scopes->items[i].function));
        buffer_add_varint(out, scopes->items[i].line);
        encode_text(out, scopes->items[i].file);
    }
}

static void encode_field(struct buffer *out, enum field_kind kind, const void *value,
                         uint64_t *last)
{
    switch (kind) {
    case FIELD_NUMBER:
        buffer_add_varint(out, *(const uint64_t *)value);
        break;
    case FIELD_DELTA:
        buffer_add_varint(out, delta_encode(last, *(const uint64_t *)value));
        break;
    case FIELD_TEXT:
        encode_text(out, *(const char *const *)value);
        break;
    case FIELD_BYTES:
        encode_bytes(out, value);
        break;
    case FIELD_IDS:
        encode_ids(out, value);
        break;
    case FIELD_SCOPES:
        encode_scopes(out, value, last);
        break;
    }
}

static void start_part(struct batch *batch)
{
    vector_push(&batch->parts, (struct part_start){.offset = batch->records.size});
    memset(&batch->deltas, 0, sizeof batch->deltas);
    buffer_add_varint(&batch->records, BATCH_START);
    buffer_add_varint(&batch->records, 0);
}

void batch_add(struct batch *batch, const struct record *record)
{
    if (!batch->parts.count || batch->records.size - vector_last(&batch->parts).offset > PART_BYTES)
        start_part(batch);
    vector_last(&batch->parts).segments += record->type == RECORD_SEGMENT;

    struct buffer *out = &batch->fields;
    uint64_t *last = batch->deltas.last[record->type];
    size_t needed = 0;
    out->size = 0;
    for (const struct field *field = schema_find(record->type)->fields; field->name; field++) {
        size_t start = out->size;
        encode_field(out, field->kind, (const char *)record + field->offset, last++);
        /* An empty field of any kind is one zero byte, and those at the end go without saying. */
        if (out->bytes[start])
            needed = out->size;
    }
    buffer_add_varint(&batch->records, record->type);
    buffer_add_varint(&batch->records, needed);
    buffer_add(&batch->records, out->bytes, needed);
}

size_t batch_size(const struct batch *batch)
{
    return batch->records.size;
}

size_t batch_part_count(const struct batch *batch)
{
    return batch->parts.count;
}

struct batch_part batch_part(const struct batch *batch, size_t index)
{
    const struct part_start *part = &batch->parts.items[index];
    size_t end = index + 1 < batch->parts.count ? part[1].offset : batch->records.size;
    return (struct batch_part){{batch->records.bytes + part->offset, end - part->offset},
                               part->segments};
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    buffer_free(&batch->records);
    buffer_free(&batch->fields);
    vector_free(&batch->parts);
    free(batch);
}
