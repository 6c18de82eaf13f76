#include "trace/decoder.h"

void decoder_start(struct decoder *decoder, const void *bytes, size_t size)
{
    decoder->in = cursor_over(bytes, size);
    memset(&decoder->deltas, 0, sizeof decoder->deltas);
}

/* A field that the record ends before is zero. */
static inline uint64_t decode_number(struct cursor *in)
{
    return in->left ? cursor_varint(in) : 0;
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

static struct id_list decode_ids(struct decoder *decoder, struct cursor *in)
{
    uint64_t last = 0;
    decoder->ids.count = 0;
    for (uint64_t left = decode_number(in); left && !in->failed; left--)
        vector_push(&decoder->ids, narrow(in, delta_decode(&last, cursor_varint(in))));
    return (struct id_list){decoder->ids.items, decoder->ids.count};
}

static struct scope_list decode_scopes(struct decoder *decoder, struct cursor *in, uint64_t *last)
{
    decoder->scopes.count = 0;
    for (uint64_t left = decode_number(in); left && !in->failed; left--) {
        struct scope scope;
        scope.function = narrow(in, delta_decode(last, cursor_varint(in)));
        scope.line = narrow(in, cursor_varint(in));
        scope.file = cursor_text(in);
        vector_push(&decoder->scopes, scope);
    }
    return (struct scope_list){decoder->scopes.items, decoder->scopes.count};
}

static void decode_compound(struct decoder *decoder, struct cursor *in, enum field_kind kind,
                            uint64_t *last, void *value)
{
    if (kind == FIELD_TEXT)
        *(const char **)value = in->left ? cursor_text(in) : "";
    else if (kind == FIELD_BYTES)
        *(struct byte_span *)value = decode_bytes(in);
    else if (kind == FIELD_IDS)
        *(struct id_list *)value = decode_ids(decoder, in);
    else
        *(struct scope_list *)value = decode_scopes(decoder, in, last);
}

static bool decode_fields(struct decoder *decoder, struct cursor in, const struct field *field,
                          struct record *record)
{
    for (uint64_t *last = decoder->deltas.last[record->type]; field->name; field++, last++) {
        void *value = (char *)record + field->offset;
        if (field->kind == FIELD_NUMBER)
            *(uint64_t *)value = decode_number(&in);
        else if (field->kind == FIELD_DELTA)
            *(uint64_t *)value = delta_decode(last, decode_number(&in));
        else
            decode_compound(decoder, &in, field->kind, last, value);
    }
    return !in.failed;
}

bool decoder_next(struct decoder *decoder, struct record *record)
{
    struct cursor *in = &decoder->in;
    while (in->left) {
        uint64_t type = cursor_varint(in);
        struct cursor fields = cursor_take(in, cursor_varint(in));
        const struct schema *schema = schema_find(type);
        if (type == BATCH_START)
            memset(&decoder->deltas, 0, sizeof decoder->deltas);
        if (!schema)
            continue;
        record->type = type;
        if (decode_fields(decoder, fields, schema->fields, record))
            return true;
        cursor_fail(in);
    }
    return false;
}

void decoder_free(struct decoder *decoder)
{
    vector_free(&decoder->ids);
    vector_free(&decoder->scopes);
}
