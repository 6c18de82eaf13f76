#include "trace/decoder.h"

#include "trace/batch_layout.h"

void decoder_start(struct decoder *decoder, const void *bytes, size_t size)
{
    decoder->in = cursor_over(bytes, size);
    decoder->types = (struct cursor){0};
}

static void start_batch(struct decoder *decoder)
{
    struct cursor *in = &decoder->in;
    memset(decoder->columns, 0, sizeof decoder->columns);
    memset(decoder->settled, 0, sizeof decoder->settled);
    decoder->newest_stack = 0;
    decoder->types = batch_take_types(in);
    for (struct batch_column column; batch_take_column(in, &column);) {
        if (column.type < RECORD_TYPE_LIMIT && column.number < RECORD_COLUMN_LIMIT)
            decoder->columns[column.type][column.number].in = column.bytes;
    }
    if (in->failed || !decoder->types.left) {
        cursor_fail(in);
        decoder->types.left = 0;
    }
}

/* A column that is missing, or has ended, gives zeros. */
static inline uint64_t decode_number(struct cursor *in)
{
    return in->left ? cursor_varint(in) : 0;
}

static inline const char *decode_text(struct cursor *in)
{
    return in->left ? cursor_text(in) : "";
}

static uint32_t narrow(struct cursor *in, uint64_t value)
{
    if (value > UINT32_MAX)
        cursor_fail(in);
    return value;
}

static struct byte_span decode_bytes(struct cursor *in)
{
    uint64_t size = decode_number(in);
    return (struct byte_span){cursor_bytes(in, size), size};
}

/* A list's faults show in its first column. */
static struct id_list decode_ids(struct decoder *decoder, struct column_reader *columns)
{
    struct cursor *in = &columns[1].in;
    decoder->ids.count = 0;
    for (uint64_t left = decode_number(&columns[0].in); left && !in->failed; left--)
        vector_push(&decoder->ids, narrow(in, id_decode(&columns[1].last, cursor_varint(in))));
    columns[0].in.failed |= in->failed;
    return (struct id_list){decoder->ids.items, decoder->ids.count};
}

static struct scope_list decode_scopes(struct decoder *decoder, struct column_reader *columns)
{
    struct cursor *in = &columns[1].in;
    decoder->scopes.count = 0;
    for (uint64_t left = decode_number(&columns[0].in); left && !in->failed; left--) {
        struct scope scope = {narrow(in, delta_decode(&columns[1].last, cursor_varint(in))),
                              narrow(&columns[2].in, decode_number(&columns[2].in)),
                              decode_text(&columns[3].in)};
        vector_push(&decoder->scopes, scope);
    }
    columns[0].in.failed |= in->failed || columns[2].in.failed || columns[3].in.failed;
    return (struct scope_list){decoder->scopes.items, decoder->scopes.count};
}

static void decode_compound(struct decoder *decoder, struct column_reader *columns,
                            enum field_kind kind, void *value)
{
    if (kind == FIELD_BYTES)
        *(struct byte_span *)value = decode_bytes(&columns->in);
    else if (kind == FIELD_IDS)
        *(struct id_list *)value = decode_ids(decoder, columns);
    else
        *(struct scope_list *)value = decode_scopes(decoder, columns);
}

/* Whether its value depends on nothing but its one column. */
static bool is_plain(enum field_kind kind)
{
    return kind == FIELD_NUMBER || kind == FIELD_DELTA || kind == FIELD_TEXT;
}

static bool decode_fields(struct decoder *decoder, const struct field *field, struct record *record)
{
    struct settled_fields *settled = &decoder->settled[record->type];
    const struct field *end = settled->first;
    if (end)
        *record = settled->record;
    bool failed = false;
    bool last_had_ended = false;
    for (struct column_reader *next = decoder->columns[record->type]; field->name && field != end;
         field++) {
        struct column_reader *column = next++;
        last_had_ended = !column->in.left;
        void *value = (char *)record + field->offset;
        if (field->kind == FIELD_NUMBER) {
            *(uint64_t *)value = decode_number(&column->in);
        } else if (field->kind == FIELD_DELTA) {
            *(uint64_t *)value = delta_decode(&column->last, decode_number(&column->in));
        } else if (field->kind == FIELD_TEXT) {
            *(const char **)value = decode_text(&column->in);
        } else if (field->kind == FIELD_STACK) {
            column->last = decoder->newest_stack;
            *(uint64_t *)value = delta_decode(&column->last, decode_number(&column->in));
        } else {
            decode_compound(decoder, column, field->kind, value);
            next = column + field_columns(field);
        }
        failed |= column->in.failed;
    }
    if (last_had_ended && is_plain(field[-1].kind))
        *settled = (struct settled_fields){field - 1, *record};
    if (record->type == RECORD_STACK)
        decoder->newest_stack = stack_record_newest(&record->stack);
    return !failed;
}

bool decoder_next(struct decoder *decoder, struct record *record)
{
    while (decoder->types.left || decoder->in.left) {
        if (!decoder->types.left)
            start_batch(decoder);
        uint8_t type = cursor_u8(&decoder->types);
        const struct schema *schema = schema_find(type);
        if (!schema)
            continue;
        record->type = type;
        if (decode_fields(decoder, schema->fields, record))
            return true;
        cursor_fail(&decoder->types);
        cursor_fail(&decoder->in);
    }
    return false;
}

void decoder_free(struct decoder *decoder)
{
    vector_free(&decoder->ids);
    vector_free(&decoder->scopes);
}
