#include "trace/describe.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "trace/schema.h"

static void describe_text(struct buffer *out, const char *text)
{
    buffer_add_byte(out, '"');
    while (text && *text) {
        uint32_t code_point;
        size_t length = text_decode_utf8(text, &code_point);
        if (length == 0 || text_is_control(code_point)) {
            buffer_add_format(out, "\\x%02x", (uint8_t)*text++);
            continue;
        }
        if (*text == '"' || *text == '\\')
            buffer_add_byte(out, '\\');
        buffer_add(out, text, length);
        text += length;
    }
    buffer_add_byte(out, '"');
}

static void describe_number(struct buffer *out, enum field_notation notation, uint64_t value)
{
    if (notation == NOTATION_TIER && value < TIER_COUNT)
        buffer_add_text(out, tier_name(value));
    else
        buffer_add_format(out, notation == NOTATION_HEX ? "0x%" PRIx64 : "%" PRIu64, value);
}

static void describe_bytes(struct buffer *out, const struct byte_span *span)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < span->size; i++) {
        buffer_add_byte(out, digits[span->bytes[i] >> 4]);
        buffer_add_byte(out, digits[span->bytes[i] & 0xf]);
    }
}

static void describe_ids(struct buffer *out, const struct id_list *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        buffer_add_format(out, "%s%" PRIu32, i ? "," : "", ids->items[i]);
}

static void describe_scopes(struct buffer *out, const struct scope_list *scopes)
{
    for (size_t i = 0; i < scopes->count; i++) {
        const struct scope *scope = &scopes->items[i];
        buffer_add_format(out, "%s%" PRIu32 ":%" PRIu32, i ? "," : "", scope->function,
                          scope->line);
        if (scope->file && *scope->file) {
            buffer_add_byte(out, ':');
            describe_text(out, scope->file);
        }
    }
}

void record_describe(const struct record *record, struct buffer *out)
{
    const struct schema *schema = schema_find(record->type);
    buffer_add_text(out, schema->name);
    for (const struct field *field = schema->fields; field->name; field++) {
        const void *value = (const char *)record + field->offset;
        buffer_add_format(out, " %s=", field->name);
        switch (field->kind) {
        case FIELD_NUMBER:
        case FIELD_DELTA:
        case FIELD_STACK:
            describe_number(out, field->notation, *(const uint64_t *)value);
            break;
        case FIELD_TEXT:
            describe_text(out, *(const char *const *)value);
            break;
        case FIELD_BYTES:
            describe_bytes(out, value);
            break;
        case FIELD_IDS:
            describe_ids(out, value);
            break;
        case FIELD_SCOPES:
            describe_scopes(out, value);
            break;
        }
    }
}
