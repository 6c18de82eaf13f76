#include "testing.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/chunk.h"
#include "trace/decoder.h"
#include "trace/describe.h"
#include "trace/reader.h"
#include "trace/writer.h"

#define CHUNKS 4
#define SAMPLES_PER_CHUNK 20

static struct error *describe_all(struct source *source, struct buffer *text,
                                  struct trace_health *health)
{
    struct trace_reader *reader;
    TRY(trace_reader_over(source, &reader));
    text->size = 0;
    for (struct record record; trace_reader_next(reader, &record); buffer_add_byte(text, '\n'))
        record_describe(&record, text);
    struct error *error = trace_reader_finish(reader, health);
    trace_reader_free(reader);
    return error;
}

/* Gives the file's records, one a line. */
static struct error *read_back(const void *bytes, size_t size, struct buffer *text,
                               struct trace_health *health)
{
    AUTO_CLOSE int file = memfd_create("trace", 0);
    assert_true(file_write_all(file, bytes, size));
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    struct source *source;
    assert_ok(source_open(path, &source));
    struct error *error = describe_all(source, text, health);
    source_close(source);
    return error;
}

/* One chunk for each batch, which it frees. `ends` gets their offsets. */
static void write_batches(struct batch **batches, size_t count, struct buffer *bytes, size_t *ends)
{
    AUTO_CLOSE int file = memfd_create("trace", 0);
    struct trace_writer *writer;
    assert_ok(trace_writer_open(file, &writer));
    for (size_t i = 0; i < count; i++) {
        assert_ok(trace_writer_append(writer, &batches[i], 1));
        ends[i] = lseek(file, 0, SEEK_CUR);
        batch_free(batches[i]);
    }
    trace_writer_free(writer);
    bytes->size = file_read_at(file, 0, buffer_room(bytes, ends[count - 1]), ends[count - 1]);
}

static void write_samples(struct buffer *bytes, size_t *ends)
{
    struct batch *batches[CHUNKS];
    for (size_t i = 0; i < CHUNKS; i++) {
        batches[i] = batch_new();
        for (uint64_t j = 0; j < SAMPLES_PER_CHUNK; j++)
            batch_add(batches[i], &(struct record){RECORD_SAMPLE, .sample = {.time = i * 99 + j}});
    }
    batch_add(batches[1], &(struct record){.type = RECORD_SEGMENT});
    batch_add(batches[CHUNKS - 1], &(struct record){.type = RECORD_END});
    write_batches(batches, CHUNKS, bytes, ends);
}

static size_t occurrences(struct buffer *text, const char *word)
{
    size_t count = 0;
    for (const char *at = buffer_text(text); (at = strstr(at, word)); at++)
        count++;
    return count;
}

static void fill_field(const struct field *field, void *value, uint64_t *seed)
{
    static const uint32_t ids[] = {1, UINT32_MAX, 0};
    static const struct scope scopes[] = {{9, 1, NULL}, {UINT32_MAX, 0, "a.h"}, {1, 5, ""}};
    static const char *const texts[] = {NULL, "", "name", "\033[0m\xff\n"};
    size_t choice = random_below(seed, 4);
    if (field->kind == FIELD_TEXT)
        *(const char **)value = texts[choice];
    else if (field->kind == FIELD_BYTES)
        *(struct byte_span *)value = (struct byte_span){(const uint8_t *)"\0a\0", choice};
    else if (field->kind == FIELD_IDS)
        *(struct id_list *)value = (struct id_list){ids, choice};
    else if (field->kind == FIELD_SCOPES)
        *(struct scope_list *)value = (struct scope_list){scopes, choice};
    else
        *(uint64_t *)value = choice ? random_next(seed) >> random_below(seed, 64) : 0;
}

static void random_records_read_back_as_written(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer expected = {0};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    CLEANUP(buffer_free) struct buffer text = {0};
    struct batch *batch = batch_new();
    uint64_t seed = 1;
    while (batch_part_count(batch) < 2 || batch_part_size(batch, 1) < KIB) {
        struct record record = {.type = 1 + random_below(&seed, RECORD_TYPE_LIMIT - 1)};
        for (const struct field *field = schema_find(record.type)->fields; field->name; field++)
            fill_field(field, (char *)&record + field->offset, &seed);
        batch_add(batch, &record);
        record_describe(&record, &expected);
        buffer_add_byte(&expected, '\n');
    }
    size_t end;
    struct trace_health health = {0};
    write_batches(&batch, 1, &bytes, &end);
    assert_ok(read_back(bytes.bytes, bytes.size, &text, &health));
    assert_int_equal(strcmp(buffer_text(&text), buffer_text(&expected)), 0);
    assert_null(strchr(buffer_text(&text), '\033'));
    assert_int_equal(health.damaged_bytes, 0);
}

static void every_prefix_gives_its_whole_chunks(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer bytes = {0};
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t ends[CHUNKS];
    write_samples(&bytes, ends);
    for (size_t size = TRACE_HEADER_BYTES, whole = 0; size <= bytes.size; size++) {
        struct trace_health health = {0};
        whole += size == ends[whole];
        assert_ok(read_back(bytes.bytes, size, &text, &health));
        assert_int_equal(occurrences(&text, "sample"), whole * SAMPLES_PER_CHUNK);
        assert_int_equal(health.cut_off, size < bytes.size);
        assert_int_equal(health.damaged_bytes, 0);
    }
}

static void a_bad_or_missing_byte_costs_one_chunk_and_never_a_segment(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t ends[CHUNKS] = {0, 0, SIZE_MAX};
    for (size_t turn = TRACE_HEADER_BYTES * 2; turn / 2 < ends[2] - 1; turn++) {
        CLEANUP(buffer_free) struct buffer bytes = {0};
        write_samples(&bytes, ends);
        uint8_t *victim = &bytes.bytes[turn / 2];
        if (turn % 2)
            *victim ^= 0x10;
        else
            memmove(victim, victim + 1, --bytes.size - turn / 2);
        struct trace_health health = {0};
        assert_ok(read_back(bytes.bytes, bytes.size, &text, &health));
        assert_int_equal(occurrences(&text, "sample"), (CHUNKS - 1) * SAMPLES_PER_CHUNK);
        assert_int_equal(occurrences(&text, "segment"), 1);
        assert_true(health.damaged_bytes > 0);
    }
}

static void a_cut_or_a_bad_byte_in_the_header_is_an_error_with_a_fix(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t turn = 0; turn / 2 < TRACE_HEADER_BYTES; turn++) {
        CLEANUP(buffer_free) struct buffer bytes = {0};
        size_t ends[CHUNKS];
        write_samples(&bytes, ends);
        bytes.bytes[turn / 2] ^= 0x10;
        struct trace_health health;
        struct error *error =
            read_back(bytes.bytes, turn % 2 ? bytes.size : turn / 2, &text, &health);
        assert_true(error && error->fix);
        error_free(error);
    }
}

static void unknown_types_and_fields_are_skipped(void **state)
{
    (void)state;
    static const char bytes[] = "\x03\x63\x02\x14"
                                "\x63\x00\x02\x01\x01"
                                "\x02\x00\x01\x02\x02\x01\x01\x08\x02\x63\x01\x08"
                                "\x14\x00\x02\xd0\x0f\x14\x01\x01\x01\x14\x02\x01\x06";
    CLEANUP(decoder_free) struct decoder decoder = {0};
    struct record record;
    decoder_start(&decoder, bytes, sizeof bytes);
    assert_true(decoder_next(&decoder, &record));
    assert_int_equal(record.end.time, 1);
    assert_true(decoder_next(&decoder, &record));
    struct sample_record expected = {.time = 1000, .thread = 1, .stack = 3};
    assert_memory_equal(&record.sample, &expected, offsetof(struct sample_record, call));
    assert_string_equal(record.sample.tags, "");
    assert_false(decoder_next(&decoder, &record) || decoder.in.failed);
}

static void a_list_is_no_longer_than_its_column(void **state)
{
    (void)state;
    static const char bytes[] = "\x01\x13\x13\x02\x05\xff\xff\xff\xff\x7f\x13\x03\x01\x00";
    CLEANUP(decoder_free) struct decoder decoder = {0};
    struct record record;
    decoder_start(&decoder, bytes, sizeof bytes);
    assert_false(decoder_next(&decoder, &record));
    assert_true(decoder.in.failed);
    assert_in_range(decoder.ids.count, 1, 2);
}

static void assert_refused(const char *bytes, size_t size, const char *words)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct trace_health health;
    struct error *error = read_back(bytes, size, &text, &health);
    assert_true(error && error->fix && strstr(error->cause, words));
    error_free(error);
}

static void other_files_are_refused_with_a_cause_and_a_fix(void **state)
{
    (void)state;
    assert_refused("", 0, "empty");
    assert_refused("#!/bin/sh\nexit 0\n", 17, "not a jitsight recording");
    assert_refused("JITSIGHT\7\0\0\0", TRACE_HEADER_BYTES, "version 7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_records_read_back_as_written),
        cmocka_unit_test(every_prefix_gives_its_whole_chunks),
        cmocka_unit_test(a_bad_or_missing_byte_costs_one_chunk_and_never_a_segment),
        cmocka_unit_test(a_cut_or_a_bad_byte_in_the_header_is_an_error_with_a_fix),
        cmocka_unit_test(unknown_types_and_fields_are_skipped),
        cmocka_unit_test(a_list_is_no_longer_than_its_column),
        cmocka_unit_test(other_files_are_refused_with_a_cause_and_a_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
