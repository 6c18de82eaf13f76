#include "support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

#include "binary/binary_parts.h"

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

enum knowledge {
    NOTHING,
    NAME,
    LINES
};

/* As a process whose root is `folder` would have it, at /app/lib.so. */
static struct binary *open_below(const char *folder, const char *fixture)
{
    AUTO_CLOSE int root = open(folder, O_PATH | O_CLOEXEC);
    struct binary *binary = NULL;
    assert_ok(binary_open(open(fixture, O_RDONLY | O_CLOEXEC), "/app/lib.so", root, &binary));
    return binary;
}

/* What is known of a static function. Takes the binary. `unstripped` has the same code. */
static enum knowledge knowledge_of(struct binary *binary, const char *unstripped)
{
    struct binary *full = open_binary(unstripped);
    struct names *names = names_open(binary);
    struct native_name name;
    names_find(names, symbol_of(full, "chosen").address, &name);
    enum knowledge knowledge = NOTHING;
    if (name.scope_count) {
        assert_string_equal(name.scopes[0].name, "chosen");
        knowledge = name.scopes[0].line ? LINES : NAME;
    }
    names_close(names);
    binary_release(full);
    binary_release(binary);
    return knowledge;
}

static enum knowledge knowledge_below(const char *folder, const char *fixture)
{
    return knowledge_of(open_below(folder, fixture), FIXTURES "gcc.so");
}

static char *build_id_of(const char *path)
{
    struct binary *binary = open_binary(path);
    struct buffer text = {0};
    for (size_t i = 0; i < binary_info(binary)->build_id_size; i++)
        buffer_add_format(&text, "%02x", binary_info(binary)->build_id[i]);
    binary_release(binary);
    return buffer_text(&text);
}

static void build_id_finds_only_its_own_file(void **state)
{
    AUTO_FREE char *id = build_id_of(FIXTURES "stripped.so");
    AUTO_FREE char *path = text_format("usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    scratch_copy(*state, path, FIXTURES "debug-frame.debug");
    assert_int_equal(knowledge_below(*state, FIXTURES "stripped.so"), NOTHING);
    scratch_copy(*state, path, FIXTURES "gcc.debug");
    assert_int_equal(knowledge_below(*state, FIXTURES "stripped.so"), LINES);
}

static void file_for_other_addresses_is_not_used(void **state)
{
    CLEANUP(buffer_free) struct buffer debug = read_whole(FIXTURES "gcc.debug");
    struct binary *binary = open_binary(FIXTURES "gcc.debug");
    const struct elf_file *file = binary_location(binary)->file;
    Elf64_Shdr *headers = (void *)(debug.bytes + ((Elf64_Ehdr *)debug.bytes)->e_shoff);
    headers[elf_file_section_header(file, ".text") - file->sections.items].sh_addr++;
    binary_release(binary);
    scratch_write(*state, "app/gcc.debug", &debug);
    assert_int_equal(knowledge_below(*state, FIXTURES "gcc-linked.so"), NOTHING);
}

static void link_is_followed_to_each_place(void **state)
{
    static const char *const places[] = {"app/gcc.debug", "app/.debug/gcc.debug",
                                         "usr/lib/debug/app/gcc.debug"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        assert_int_equal(knowledge_below(*state, FIXTURES "gcc-linked.so"), NOTHING);
        scratch_copy(*state, places[i], FIXTURES "gcc.debug");
        assert_int_equal(knowledge_below(*state, FIXTURES "gcc-linked.so"), LINES);
        scratch_copy(*state, places[i], FIXTURES "no-id.debug");
    }
}

static void checksum_decides_without_a_build_id(void **state)
{
    CLEANUP(buffer_free) struct buffer debug = read_whole(FIXTURES "no-id.debug");
    for (int is_changed = 0; is_changed < 2; is_changed++) {
        scratch_write(*state, "app/no-id.debug", &debug);
        assert_int_equal(
            knowledge_of(open_below(*state, FIXTURES "no-id-linked.so"), FIXTURES "no-id.so"),
            is_changed ? NOTHING : LINES);
        buffer_add_byte(&debug, 0);
    }
}

static void mini_debug_info_gives_names(void **state)
{
    assert_int_equal(knowledge_below(*state, FIXTURES "mini.so"), NAME);
}

static void debug_file_gives_unwind_rows(void **state)
{
    for (int is_installed = 0; is_installed < 2; is_installed++) {
        struct binary *binary = open_below(*state, FIXTURES "debug-frame-linked.so");
        struct cfi_row row;
        assert_int_equal(binary_unwind_row(binary, symbol_of(binary, "outer").address, &row),
                         is_installed);
        binary_release(binary);
        scratch_copy(*state, "app/debug-frame.debug", FIXTURES "debug-frame.debug");
    }
}

static void debuginfod_is_asked_only_when_set_up(void **state)
{
    if (!dlopen("libdebuginfod.so.1", RTLD_LAZY))
        skip();
    AUTO_FREE char *id = build_id_of(FIXTURES "stripped.so");
    AUTO_FREE char *path = text_format("server/buildid/%s/debuginfo", id);
    AUTO_FREE char *server = text_format("file://%s/server", (char *)*state);
    AUTO_FREE char *cache = text_format("%s/cache", (char *)*state);
    scratch_copy(*state, path, FIXTURES "gcc.debug");
    setenv("DEBUGINFOD_CACHE_PATH", cache, 1);
    assert_int_equal(knowledge_below(*state, FIXTURES "stripped.so"), NOTHING);
    setenv("DEBUGINFOD_URLS", server, 1);
    enum knowledge knowledge = knowledge_below(*state, FIXTURES "stripped.so");
    unsetenv("DEBUGINFOD_URLS");
    assert_int_equal(knowledge, LINES);
}

/* Takes the binary. */
static void assert_name_and_trouble(struct binary *binary, const char *words)
{
    struct names *names = names_open(binary);
    assert_string_equal(name_at(names, symbol_of(binary, "chosen").address), "chosen");
    assert_non_null(names_trouble(names));
    assert_non_null(strstr(names_trouble(names)->cause, words));
    names_close(names);
    binary_release(binary);
}

static void missing_shared_dwarf_costs_only_lines(void **state)
{
    binary_release(open_binary(FIXTURES "dwz.so"));
    assert_name_and_trouble(open_below(*state, FIXTURES "dwz.so"),
                            "'dwz.shared', which is missing");
}

static void oversized_dwarf_costs_only_lines(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer image = read_whole(FIXTURES "dwarf4.so");
    struct binary *binary = open_binary(FIXTURES "dwarf4.so");
    uint64_t offset = elf_file_section(binary_location(binary)->file, ".debug_info")->offset;
    binary_release(binary);
    uint64_t size = UINT64_C(1) << 40;
    memcpy(image.bytes + offset + offsetof(Elf64_Chdr, ch_size), &size, sizeof size);
    assert_ok(binary_open_image(image.bytes, image.size, "huge", &binary));
    assert_name_and_trouble(binary, "limit of 256 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(build_id_finds_only_its_own_file),
        IN_SCRATCH(file_for_other_addresses_is_not_used),
        IN_SCRATCH(link_is_followed_to_each_place),
        IN_SCRATCH(checksum_decides_without_a_build_id),
        IN_SCRATCH(mini_debug_info_gives_names),
        IN_SCRATCH(debug_file_gives_unwind_rows),
        IN_SCRATCH(debuginfod_is_asked_only_when_set_up),
        IN_SCRATCH(missing_shared_dwarf_costs_only_lines),
        cmocka_unit_test(oversized_dwarf_costs_only_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
