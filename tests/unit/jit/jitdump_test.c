#include "testing.h"

#include <unistd.h>

#include "base/file.h"
#include "code_log.h"
#include "jit/jitdump.h"

#define SAMPLES SOURCE_DIR "/../shared/formats/jitdump/"
#define BASE 0x7000

struct reading {
    struct buffer dump;
    struct jitdump_reader reader;
    struct code_log log;
};

static void reading_free(struct reading *reading)
{
    buffer_free(&reading->dump);
    jitdump_reader_free(&reading->reader);
    code_log_free(&reading->log);
}

#define READING(name)                                \
    CLEANUP(reading_free) struct reading name = {0}; \
    dump_add_header(&(name).dump, 1, 0)

static void read_in_pieces(struct reading *reading, size_t piece)
{
    jitdump_reader_free(&reading->reader);
    code_log_free(&reading->log);
    for (size_t at = 0; at < reading->dump.size; at += piece)
        jitdump_feed(&reading->reader, reading->dump.bytes + at,
                     MIN(piece, reading->dump.size - at), code_log_sink(&reading->log));
}

static struct code *code_of(const struct reading *reading, size_t index)
{
    assert_true(index < reading->log.events.count);
    return reading->log.events.items[index].code;
}

struct entry {
    int offset;
    uint32_t line;
    const char *file;
};

static void add_lines(struct buffer *dump, const struct entry *entries, size_t count)
{
    struct buffer body = {0};
    dump_add(&body, uint64_t, BASE, count);
    for (size_t i = 0; i < count; i++) {
        dump_add(&body, uint64_t, BASE + entries[i].offset);
        dump_add(&body, uint32_t, entries[i].line, 0);
        buffer_add(&body, entries[i].file, strlen(entries[i].file) + 1);
    }
    dump_add_record(dump, 2, 1, &body);
}

/* For 11 bytes of code that hold a word of stack from their fifth; `distance` from the code. */
static void add_unwind(struct buffer *dump, uint32_t distance)
{
    struct buffer body = {0};
    dump_add(&body, uint64_t, 48 + 20, 20, 0);
    dump_add(&body, uint32_t, 20, 0);
    dump_add(&body, uint8_t, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0);
    dump_add(&body, uint32_t, 20, 28, -(distance + 32), 11);
    dump_add(&body, uint8_t, 0, 0x44, 0x0e, 16, 0, 0, 0, 0);
    dump_add(&body, uint32_t, 0, 0, 0, 0, 0);
    dump_add_record(dump, 4, 1, &body);
}

static void add_everything(struct buffer *dump)
{
    struct buffer body = {0};
    add_lines(dump, (struct entry[]){{0, 7, "a.c"}}, 1);
    add_unwind(dump, 16);
    dump_add_load(dump, 100, BASE, 11, "first");
    dump_add(&body, uint8_t, 1, 2, 3);
    dump_add_record(dump, 99, 150, &body);
    dump_add(&body, uint32_t, 42, 43);
    dump_add(&body, uint64_t, 0, BASE, 0x9000, 11, 0);
    dump_add_record(dump, 1, 200, &body);
    dump_add_load(dump, 300, BASE, 11, "second");
}

static void loads_and_moves_arrive_whatever_the_pieces(void **state)
{
    (void)state;
    READING(reading);
    add_everything(&reading.dump);
    for (size_t piece = 1; piece <= reading.dump.size; piece++) {
        read_in_pieces(&reading, piece);
        const struct code_event *events = reading.log.events.items;
        assert_int_equal(reading.log.events.count, 3);
        assert_int_equal(events[0].time, 100);
        assert_int_equal(events[0].tid, 43);
        assert_string_equal(events[0].code->label, "first");
        assert_int_equal(events[0].code->bytes[10], 10);
        assert_int_equal(events[0].code->lines.count, 1);
        assert_int_equal(events[1].kind, CODE_MOVED);
        assert_int_equal(events[1].address, BASE);
        assert_int_equal(events[1].destination, 0x9000);
        assert_int_equal(events[2].code->lines.count, 0);
        assert_null(events[2].code->unwind);
        assert_false(jitdump_is_cut_off(&reading.reader));
    }
}

static void zeros_are_not_taken_for_the_code(void **state)
{
    (void)state;
    READING(reading);
    dump_add_load(&reading.dump, 1, BASE, 11, "unwritten");
    memset(reading.dump.bytes + reading.dump.size - 11, 0, 11);
    read_in_pieces(&reading, 64);
    assert_string_equal(code_of(&reading, 0)->label, "unwritten");
    assert_null(code_of(&reading, 0)->bytes);
}

static void a_cut_off_tail_costs_one_record(void **state)
{
    (void)state;
    READING(reading);
    add_everything(&reading.dump);
    reading.dump.size--;
    read_in_pieces(&reading, 64);
    assert_int_equal(reading.log.events.count, 2);
    assert_true(jitdump_is_cut_off(&reading.reader));
}

static void the_header_decides_version_and_clock(void **state)
{
    (void)state;
    for (uint32_t version = 0; version < 4; version++) {
        CLEANUP(reading_free) struct reading reading = {0};
        dump_add_header(&reading.dump, version, 1);
        dump_add_load(&reading.dump, 1, BASE, 1, "f");
        read_in_pieces(&reading, 64);
        bool known = version == 1 || version == 2;
        assert_int_equal(reading.log.events.count, known);
        assert_int_equal(reading.reader.uses_tsc, known);
        assert_int_equal(reading.reader.failure != NULL, !known);
    }
}

static void an_impossible_size_stops_the_reading(void **state)
{
    (void)state;
    READING(reading);
    dump_add(&reading.dump, uint64_t, 0, 0);
    dump_add_load(&reading.dump, 1, BASE, 1, "f");
    read_in_pieces(&reading, 64);
    assert_int_equal(reading.log.events.count, 0);
    assert_non_null(strstr(reading.reader.failure->cause, "byte 40"));
}

static void lines_outside_the_code_are_clamped_or_dropped(void **state)
{
    (void)state;
    READING(reading);
    const struct entry entries[] = {
        {-50, 1, "a.erl"}, {-48, 2, "\xff"}, {20, 4, "b.erl"}, {10, 3, "a.erl"}, {999, 5, "a.erl"}};
    add_lines(&reading.dump, entries, COUNT_OF(entries));
    dump_add_load(&reading.dump, 1, BASE, 32, "f");
    read_in_pieces(&reading, 64);
    const struct code *code = code_of(&reading, 0);
    assert_int_equal(code->lines.count, 3);
    assert_int_equal(code_line_at(code, 0)->line, 2);
    assert_string_equal(code_line_at(code, 0)->file, "a.erl");
    assert_int_equal(code_line_at(code, 19)->line, 3);
    assert_string_equal(code_line_at(code, 31)->file, "b.erl");
}

static void lines_shifted_by_an_elf_header_are_put_back(void **state)
{
    (void)state;
    for (int shift = 0; shift <= 0x40; shift += 0x40) {
        READING(reading);
        add_lines(&reading.dump, (struct entry[]){{shift + 4, 1, "a"}, {shift + 30, 2, "a"}}, 2);
        dump_add_load(&reading.dump, 1, BASE, 32, "tells");
        add_lines(&reading.dump, (struct entry[]){{shift + 0x40, 3, "a"}}, 1);
        dump_add_load(&reading.dump, 1, BASE, 500, "does not tell");
        read_in_pieces(&reading, 64);
        assert_int_equal(code_of(&reading, 0)->lines.items[1].offset, 30);
        assert_int_equal(code_of(&reading, 1)->lines.items[0].offset, 0x40);
    }
}

static void a_garbage_file_name_costs_only_the_lines(void **state)
{
    (void)state;
    READING(reading);
    add_lines(&reading.dump, (struct entry[]){{0, 1, "a.js"}, {4, 2, "\x01\x9c"}}, 2);
    dump_add_load(&reading.dump, 1, BASE, 32, "f");
    read_in_pieces(&reading, 64);
    assert_int_equal(code_of(&reading, 0)->lines.count, 0);
    assert_int_equal(reading.reader.bad_line_tables, 1);
}

static void an_unwind_table_stands_just_after_its_code(void **state)
{
    (void)state;
    READING(reading);
    add_unwind(&reading.dump, 16);
    dump_add_load(&reading.dump, 1, BASE, 11, "f");
    add_unwind(&reading.dump, 20);
    dump_add_load(&reading.dump, 1, BASE, 11, "elsewhere");
    read_in_pieces(&reading, 64);
    struct cfi_row row;
    assert_true(cfi_table_find(code_of(&reading, 0)->unwind, BASE + 3, &row));
    assert_int_equal(row.cfa.offset, 8);
    assert_true(cfi_table_find(code_of(&reading, 0)->unwind, BASE + 4, &row));
    assert_int_equal(row.cfa.offset, 16);
    assert_null(code_of(&reading, 1)->unwind);
}

static void damage_never_yields_impossible_code(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        READING(reading);
        add_everything(&reading.dump);
        for (int i = 0; i < 3; i++)
            reading.dump.bytes[random_below(&seed, reading.dump.size)] = random_next(&seed);
        read_in_pieces(&reading, 1 + random_below(&seed, 200));
        vector_each (event, &reading.log.events) {
            assert_true(event->size <= CODE_SIZE_LIMIT);
            assert_true(event->address + event->size >= event->address);
        }
    }
}

static void real_dumps_give_their_known_totals(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        size_t loads;
        size_t bytes;
        size_t line_tables;
    } dumps[] = {
        {SAMPLES "dotnet.dump", 1106, 373775, 0},  {SAMPLES "jitlink.dump", 3, 18, 3},
        {SAMPLES "julia.dump", 21, 4216, 13},      {SAMPLES "php.dump", 39, 3418, 0},
        {SAMPLES "wasmtime.dump", 246, 103221, 0},
    };
    if (access(SAMPLES, R_OK) != 0) {
        print_message("no sample files in " SAMPLES "\n");
        skip();
    }
    for (size_t i = 0; i < COUNT_OF(dumps); i++) {
        CLEANUP(reading_free) struct reading reading = {0};
        assert_ok(file_read(dumps[i].path, MIB, &reading.dump));
        read_in_pieces(&reading, 4096);
        size_t bytes = 0;
        size_t line_tables = 0;
        vector_each (event, &reading.log.events) {
            bytes += event->code->bytes ? event->code->size : 0;
            line_tables += code_line_at(event->code, 0) != NULL;
        }
        assert_int_equal(reading.log.events.count, dumps[i].loads);
        assert_int_equal(bytes, dumps[i].bytes);
        assert_int_equal(line_tables, dumps[i].line_tables);
        assert_int_equal(reading.reader.bad_records + reading.reader.bad_line_tables, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_and_moves_arrive_whatever_the_pieces),
        cmocka_unit_test(zeros_are_not_taken_for_the_code),
        cmocka_unit_test(a_cut_off_tail_costs_one_record),
        cmocka_unit_test(the_header_decides_version_and_clock),
        cmocka_unit_test(an_impossible_size_stops_the_reading),
        cmocka_unit_test(lines_outside_the_code_are_clamped_or_dropped),
        cmocka_unit_test(lines_shifted_by_an_elf_header_are_put_back),
        cmocka_unit_test(a_garbage_file_name_costs_only_the_lines),
        cmocka_unit_test(an_unwind_table_stands_just_after_its_code),
        cmocka_unit_test(damage_never_yields_impossible_code),
        cmocka_unit_test(real_dumps_give_their_known_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
