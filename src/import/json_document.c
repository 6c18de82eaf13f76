#include "import/json_document.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/text.h"
#include "import/json_census.h"

#define NUMBER_LENGTH_LIMIT 400
#define COUNT_LIMIT 0x1p63
#define TOO_MANY "it has over 100 million values"
#define TOO_DEEP "it is nested over 200,000 deep"
#define TOO_LONG "it is longer than 1 GiB"
#define EXACT_DIGITS 15

struct parser {
    struct json_document *document;
    VECTOR(uint32_t) open; /* the arrays and objects that have not ended */
    const char *excess;    /* which limit was passed */
};

static int add(struct parser *parser, struct json_value value)
{
    struct json_document *document = parser->document;
    if (parser->open.count)
        document->values.items[vector_last(&parser->open)].count++;
    value.extent = 1;
    vector_push(&document->values, value);
    if (document->values.count > JSON_VALUE_LIMIT)
        parser->excess = TOO_MANY;
    return !parser->excess;
}

static int take_null(void *parser)
{
    return add(parser, (struct json_value){.type = JSON_NULL});
}

static int take_boolean(void *parser, int value)
{
    return add(parser, (struct json_value){.type = JSON_NUMBER, .number = value});
}

static int take_number(void *parser, const char *text, size_t length)
{
    /* Most are small and whole, and `strtod` is slow. */
    uint64_t whole = 0;
    size_t digits = 0;
    for (; digits < MIN(length, EXACT_DIGITS) && isdigit((unsigned char)text[digits]); digits++)
        whole = whole * 10 + (text[digits] - '0');
    if (digits == length)
        return add(parser, (struct json_value){.type = JSON_NUMBER, .number = (double)whole});
    char copy[NUMBER_LENGTH_LIMIT + 1] = "inf";
    if (length < sizeof copy)
        *(char *)mempcpy(copy, text, length) = '\0';
    return add(parser, (struct json_value){.type = JSON_NUMBER, .number = strtod(copy, NULL)});
}

static int take_text(void *context, const unsigned char *text, size_t length)
{
    struct parser *parser = context;
    char *copy = arena_copy(&parser->document->texts, text, length);
    for (char *zero = copy; (zero = memchr(zero, '\0', copy + length - zero));)
        *zero = '?';
    return add(parser, (struct json_value){.type = JSON_TEXT, .text = copy});
}

static int begin(struct parser *parser, enum json_type type)
{
    if (parser->open.count == JSON_DEPTH_LIMIT)
        parser->excess = TOO_DEEP;
    int goes_on = add(parser, (struct json_value){.type = type});
    vector_push(&parser->open, parser->document->values.count - 1);
    return goes_on;
}

static int begin_object(void *parser)
{
    return begin(parser, JSON_OBJECT);
}

static int begin_array(void *parser)
{
    return begin(parser, JSON_ARRAY);
}

static int end(void *context)
{
    struct parser *parser = context;
    uint32_t index = parser->open.items[--parser->open.count];
    parser->document->values.items[index].extent = parser->document->values.count - index;
    return true;
}

static struct error *describe_excess(const struct source *source, uint64_t offset,
                                     const char *excess)
{
    return error_with_fix(error_new("cannot read '%s' as JSON: at byte %" PRIu64 ", %s",
                                    source->name, offset, excess),
                          strcmp(excess, TOO_DEEP) == 0 ? "Check that it is a profile."
                                                        : "Record a shorter run.");
}

/* It may see only a part, so the parser checks too. */
static struct error *check_limits_ahead(struct source *source)
{
    if (source_is_known_too_long(source))
        return describe_excess(source, SOURCE_WHOLE_LIMIT, TOO_LONG);
    struct json_census census = json_census_take(source, JSON_VALUE_LIMIT, JSON_DEPTH_LIMIT);
    if (census.values > JSON_VALUE_LIMIT)
        return describe_excess(source, census.offset, TOO_MANY);
    return census.depth > JSON_DEPTH_LIMIT ? describe_excess(source, census.offset, TOO_DEEP)
                                           : NULL;
}

static struct error *describe_failure(const struct source *source, const struct parser *parser,
                                      yajl_handle handle)
{
    if (parser->excess)
        return describe_excess(source, source->offset, parser->excess);
    unsigned char *message = yajl_get_error(handle, false, NULL, 0);
    const char *cause = (const char *)message;
    struct error *error =
        error_new("cannot read '%s' as JSON: at byte %" PRIu64 ", %.*s", source->name,
                  source->offset, (int)strcspn(cause, ".\n"), cause);
    yajl_free_error(handle, message);
    return error_with_fix(error, "Check that the tool that wrote it had finished.");
}

struct error *json_document_read(struct source *source, struct json_document *document)
{
    static const yajl_callbacks callbacks = {take_null,   take_boolean, NULL,         NULL,
                                             take_number, take_text,    begin_object, take_text,
                                             end,         begin_array,  end};
    TRY(check_limits_ahead(source));
    struct parser parser = {.document = document};
    yajl_handle handle = yajl_alloc(&callbacks, NULL, &parser);
    yajl_config(handle, yajl_dont_validate_strings, 1);
    bool is_too_long = false;
    yajl_status status = yajl_status_ok;
    /* The parser reads a long text anew with each part, so the parts grow. */
    for (struct cursor part; status == yajl_status_ok && !is_too_long &&
                             (part = source_peek(source, 1 + source->offset / 8)).left;) {
        status = yajl_parse(handle, part.at, part.left);
        source_skip(source, status == yajl_status_ok
                                ? part.left
                                : MIN(yajl_get_bytes_consumed(handle), part.left));
        is_too_long = source->offset > SOURCE_WHOLE_LIMIT;
    }
    if (is_too_long)
        parser.excess = TOO_LONG;
    else if (status == yajl_status_ok)
        status = yajl_complete_parse(handle);
    struct error *error = status == yajl_status_ok && !parser.excess
                              ? NULL
                              : describe_failure(source, &parser, handle);
    yajl_free(handle);
    vector_free(&parser.open);
    return error;
}

void json_document_free(struct json_document *document)
{
    vector_free(&document->values);
    arena_free(&document->texts);
}

bool json_head_has_key(struct cursor head, const char *key)
{
    while (head.left && isspace(*head.at))
        cursor_skip(&head, 1);
    AUTO_FREE char *quoted = text_format("\"%s\"", key);
    return head.left && *head.at == '{' && memmem(head.at, head.left, quoted, strlen(quoted));
}

const struct json_value *json_get(const struct json_value *object, const char *key)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    for (const struct json_value *at = object + 1; at < object + object->extent;
         at += 1 + at[1].extent) {
        if (strcmp(at->text, key) == 0)
            return at + 1;
    }
    return NULL;
}

const struct json_value *json_at(const struct json_value *array, size_t index)
{
    json_each (item, array) {
        if (index-- == 0)
            return item;
    }
    return NULL;
}

uint64_t json_to_count(const struct json_value *value, double scale)
{
    double number = json_to_number(value) * scale + 0.5;
    return number > 0 ? (uint64_t)MIN(number, COUNT_LIMIT) : 0;
}
