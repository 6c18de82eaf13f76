#include "output/json.h"

#include <inttypes.h>

#include "base/text.h"

#define REPLACEMENT_CHARACTER 0xfffd

static void write_text(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    const char *plain = text;
    while (*text) {
        uint32_t c;
        size_t length = text_decode_utf8(text, &c);
        bool quoted = c == '"' || c == '\\';
        bool opens_markup = c == '<' && (text[1] == '/' || text[1] == '!');
        if (length && !quoted && !opens_markup && !text_is_control(c)) {
            text += length;
            continue;
        }
        fwrite(plain, 1, text - plain, out);
        if (quoted)
            fprintf(out, "\\%c", *text);
        else
            fprintf(out, "\\u%04" PRIx32, length ? c : REPLACEMENT_CHARACTER);
        plain = text += MAX(length, 1);
    }
    fwrite(plain, 1, text - plain, out);
    putc_unlocked('"', out);
}

static void new_line(const struct json *json)
{
    fprintf(json->out, "\n%*s", (int)json->depth * 2, "");
}

static void start_value(struct json *json, const char *key)
{
    if (json->has_items)
        fputs(json->one_line_from ? ", " : ",", json->out);
    if (json->depth && !json->one_line_from)
        new_line(json);
    if (key) {
        write_text(json->out, key);
        fputs(": ", json->out);
    }
    json->has_items = true;
}

static void open_with(struct json *json, const char *key, char bracket)
{
    start_value(json, key);
    fputc(bracket, json->out);
    if (!key && !json->one_line_from)
        json->one_line_from = json->depth;
    json->depth++;
    json->has_items = false;
}

static void close_with(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_items && !json->one_line_from)
        new_line(json);
    fputc(bracket, json->out);
    if (json->one_line_from == json->depth)
        json->one_line_from = 0;
    json->has_items = true;
    if (!json->depth)
        fputc('\n', json->out);
}

void json_open_object(struct json *json, const char *key)
{
    open_with(json, key, '{');
}

void json_close_object(struct json *json)
{
    close_with(json, '}');
}

void json_open_list(struct json *json, const char *key)
{
    open_with(json, key, '[');
}

void json_close_list(struct json *json)
{
    close_with(json, ']');
}

void json_text(struct json *json, const char *key, const char *text)
{
    start_value(json, key);
    write_text(json->out, text);
}

void json_number(struct json *json, const char *key, uint64_t number)
{
    start_value(json, key);
    fprintf(json->out, "%" PRIu64, number);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
    start_value(json, key);
    fprintf(json->out, "\"0x%" PRIx64 "\"", address);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
    start_value(json, key);
    fprintf(json->out, "%" PRId64, number);
}

void json_real(struct json *json, const char *key, double finite)
{
    start_value(json, key);
    fprintf(json->out, "%.15g", finite);
}

void json_bool(struct json *json, const char *key, bool value)
{
    start_value(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_null(struct json *json, const char *key)
{
    start_value(json, key);
    fputs("null", json->out);
}
