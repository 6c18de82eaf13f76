#include "support.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "binary/binary_parts.h"

#define PAGE_MASK UINT64_C(4095)

static void exports_are_found_and_read(void **state)
{
    struct binary *binary = open_binary(*state);
    assert_string_equal(binary_info(binary)->soname, "libsample.so.1");
    assert_true(binary_info(binary)->build_id_size >= 8);
    struct symbol symbol;
    char text[sizeof "known bytes"];
    assert_true(binary_find_export(binary, "exported_text", &symbol));
    assert_int_equal(symbol.size, sizeof text);
    assert_int_equal(binary_read(binary, symbol.address, text, sizeof text), sizeof text);
    assert_string_equal(text, "known bytes");
    assert_false(binary_find_export(binary, "getpid", &symbol));
    assert_false(binary_find_symbol(binary, "getpid", &symbol));
    assert_false(binary_find_export(binary, "chosen", &symbol));
    assert_true(binary_find_symbol(binary, "chosen", &symbol));
    binary_release(binary);
}

static void mapping_gives_the_address_of_code(void **state)
{
    struct binary *binary = open_binary(*state);
    const struct elf_section *text = elf_file_section(binary_location(binary)->file, ".text");
    uint64_t address;
    assert_true(binary_address_of_mapping(binary, text->offset & ~PAGE_MASK, &address));
    assert_int_equal(address, text->address & ~PAGE_MASK);
    uint64_t middle = text->size / 2;
    assert_true(binary_address_of_mapping(binary, (text->offset + middle) & ~PAGE_MASK, &address));
    assert_int_equal(address, (text->address + middle) & ~PAGE_MASK);
    assert_false(binary_address_of_mapping(binary, UINT32_MAX, &address));
    binary_release(binary);
}

static void bounds_come_from_symbols_stubs_and_sections(void **state)
{
    struct binary *binary = open_binary(*state);
    struct symbol wide = symbol_of(binary, "wide");
    struct symbol bounds;
    assert_true(binary_function_bounds(binary, wide.address + 11, &bounds));
    assert_memory_equal(&bounds, &wide, sizeof bounds);
    assert_false(binary_function_bounds(binary, wide.address + 12, &bounds));
    struct symbol label = {symbol_of(binary, "label").address, 4};
    assert_true(binary_function_bounds(binary, label.address + 3, &bounds));
    assert_memory_equal(&bounds, &label, sizeof bounds);
    assert_true(binary_function_bounds(binary, symbol_of(binary, "_init").address + 4, &bounds));
    assert_int_equal(bounds.address, symbol_of(binary, "_init").address);
    uint64_t plt = elf_file_section(binary_location(binary)->file, ".plt")->address;
    assert_true(binary_function_bounds(binary, plt + 22, &bounds));
    assert_int_equal(bounds.address, plt + 16);
    binary_release(binary);
}

static void section_headers_are_not_needed(void **state)
{
    struct buffer image = read_whole(*state);
    ((Elf64_Ehdr *)image.bytes)->e_shnum = 0;
    struct binary *binary = NULL;
    assert_ok(binary_open_image(image.bytes, image.size, "bare", &binary));
    buffer_free(&image);
    struct names *names = names_open(binary);
    static const char *const exports[] = {"outer", "work", "complain", "take_address", "sizeless"};
    for (size_t i = 0; i < COUNT_OF(exports); i++) {
        uint64_t address = symbol_of(binary, exports[i]).address;
        struct cfi_row row;
        assert_true(binary_unwind_row(binary, address + 1, &row));
        assert_int_equal(row.function_start, address);
        assert_string_equal(name_at(names, address + 1), exports[i]);
    }
    names_close(names);
    binary_release(binary);
}

static void vdso_has_names_and_rows(void **state)
{
    (void)state;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header) {
        skip();
        return;
    }
    struct binary *binary = NULL;
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    assert_ok(binary_open_image(header, size, "[vdso]", &binary));
    uint64_t address = symbol_of(binary, "__vdso_clock_gettime").address;
    struct cfi_row row;
    assert_true(binary_unwind_row(binary, address, &row));
    struct names *names = names_open(binary);
    assert_string_equal(name_at(names, address), "clock_gettime");
    names_close(names);
    binary_release(binary);
}

static void other_files_are_refused(void **state)
{
    (void)state;
    struct binary *binary;
    struct error *error = binary_open_image("#!/bin/sh\n", 10, "script", &binary);
    assert_non_null(error);
    assert_string_equal(error->cause, "cannot read 'script': not an ELF file");
    error_free(error);
}

static void rewritten_file_gives_nothing_and_says_why(void **state)
{
    AUTO_FREE char *path = text_format("%s/lib.so", (char *)*state);
    for (int is_truncated = 0; is_truncated < 2; is_truncated++) {
        scratch_copy(*state, "lib.so", FIXTURES "symbols.so");
        struct binary *binary = open_binary(path);
        struct names *names = names_open(binary);
        uint64_t address = symbol_of(binary, "outer").address;
        assert_string_equal(name_at(names, symbol_of(binary, "work").address), "work");
        if (is_truncated)
            assert_int_equal(truncate(path, 100), 0);
        else
            scratch_copy(*state, "lib.so", FIXTURES "gcc.so");
        struct cfi_row row;
        assert_false(binary_unwind_row(binary, address, &row));
        assert_string_equal(name_at(names, address), "");
        assert_non_null(strstr(names_trouble(names)->cause, "written to"));
        names_close(names);
        binary_release(binary);
    }
}

/* Whether the function has a name. */
static bool ask_everything(struct binary *binary, struct symbol function)
{
    struct names *names = names_open(binary);
    struct symbol symbol;
    binary_find_symbol(binary, "chosen", &symbol);
    for (uint64_t address = function.address & ~PAGE_MASK;
         address < function.address + function.size + 0x100; address += 7) {
        struct cfi_row row;
        if (binary_unwind_row(binary, address, &row))
            assert_in_range(address, row.function_start, row.function_end - 1);
        if (binary_function_bounds(binary, address, &symbol))
            assert_true(address - symbol.address < symbol.size);
        struct native_name name;
        names_find(names, address, &name);
        assert_true(name.bounds.size == 0 || address - name.bounds.address < name.bounds.size);
        for (size_t i = 0; i < name.scope_count; i++)
            assert_true(strlen(name.scopes[i].name) > 0);
    }
    bool is_named = *name_at(names, function.address);
    names_close(names);
    return is_named;
}

static void damage_is_survived(void **state)
{
    enum {
        ROUNDS = 600
    };
    struct binary *binary = open_binary(*state);
    struct symbol function = symbol_of(binary, strstr(*state, "cxx-") ? "drive" : "outer");
    binary_release(binary);
    struct buffer original = read_whole(*state);
    uint64_t seed = 2;
    size_t named = 0;
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_FREE uint8_t *image = bytes_copy(original.bytes, original.size);
        for (uint64_t left = 1 + random_below(&seed, 60); left; left--)
            image[random_below(&seed, original.size)] = random_next(&seed);
        size_t size = round % 16 ? original.size : 1 + random_below(&seed, original.size);
        binary = NULL;
        error_free(binary_open_image(image, size, "damaged", &binary));
        named += binary && ask_everything(binary, function);
        binary_release(binary);
    }
    assert_true(named > ROUNDS / 2);
    buffer_free(&original);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_FIXTURE(exports_are_found_and_read, "gcc"),
        ON_FIXTURE(exports_are_found_and_read, "dwarf4"),
        ON_FIXTURE(exports_are_found_and_read, "gcc32"),
        ON_FIXTURE(exports_are_found_and_read, "clang"),
        ON_FIXTURE(mapping_gives_the_address_of_code, "clang"),
        ON_FIXTURE(mapping_gives_the_address_of_code, "gcc32"),
        ON_FILE(mapping_gives_the_address_of_code, "/lib/x86_64-linux-gnu/libc.so.6"),
        ON_FIXTURE(bounds_come_from_symbols_stubs_and_sections, "gcc"),
        ON_FIXTURE(bounds_come_from_symbols_stubs_and_sections, "gcc32"),
        ON_FIXTURE(section_headers_are_not_needed, "gcc"),
        ON_FIXTURE(section_headers_are_not_needed, "dwarf4"),
        cmocka_unit_test(vdso_has_names_and_rows),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test_setup_teardown(rewritten_file_gives_nothing_and_says_why, scratch_set_up,
                                        scratch_tear_down),
        ON_FIXTURE(damage_is_survived, "gcc"),
        ON_FIXTURE(damage_is_survived, "gcc32"),
        ON_FIXTURE(damage_is_survived, "clang"),
        ON_FIXTURE(damage_is_survived, "cxx-gcc"),
        ON_FIXTURE(damage_is_survived, "dwarf4"),
        ON_FIXTURE(damage_is_survived, "mini"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
