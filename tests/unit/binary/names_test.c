#include "support.h"

#include <string.h>

#include "base/text.h"
#include "binary/binary_parts.h"

struct subject {
    struct binary *binary;
    struct names *names;
};

static struct subject subject_open(const char *path)
{
    struct binary *binary = open_binary(path);
    return (struct subject){binary, names_open(binary)};
}

static void subject_close(struct subject subject)
{
    assert_null(names_trouble(subject.names));
    names_close(subject.names);
    binary_release(subject.binary);
}

static uint32_t line_of(const char *path, const char *marker)
{
    struct buffer source = read_whole(path);
    const char *text = buffer_text(&source);
    const char *end = strstr(text, marker);
    uint32_t line = 1;
    while (text < end)
        line += *text++ == '\n';
    buffer_free(&source);
    return line;
}

static struct native_scope function_at(struct subject subject, const char *symbol)
{
    struct native_name name = {0};
    names_find(subject.names, symbol_of(subject.binary, symbol).address, &name);
    assert_true(name.scope_count > 0);
    return name.scopes[0];
}

static bool same_function(struct native_scope a, struct native_scope b)
{
    return strcmp(a.name, b.name) == 0 && strcmp(a.signature, b.signature) == 0 &&
           strcmp(a.file, b.file) == 0 && a.first_line == b.first_line;
}

/* Finds an address of `host` where the function is inlined `depth` deep. */
static void find_inlined(struct subject subject, const char *host, size_t depth,
                         const char *function, struct native_name *name)
{
    struct symbol symbol = symbol_of(subject.binary, host);
    for (uint64_t at = 0; at < symbol.size; at++) {
        names_find(subject.names, symbol.address + at, name);
        if (name->scope_count > depth && strcmp(name->scopes[depth].name, function) == 0)
            return;
    }
    fail_msg("%s is not inlined in %s", function, host);
}

static void inlined_calls_have_their_lines(void **state)
{
    static const char source[] = FIXTURE_SOURCES "sample.c";
    static const char header[] = FIXTURE_SOURCES "sample.h";
    struct subject subject = subject_open(*state);
    struct native_name name = {0};
    find_inlined(subject, "outer", 2, "leaf", &name);
    assert_int_equal(name.scope_count, 3);
    assert_string_equal(name.scopes[0].name, "outer");
    assert_string_equal(name.scopes[0].file, source);
    assert_int_equal(name.scopes[0].line, line_of(source, "outer calls"));
    assert_int_equal(name.scopes[1].first_line, line_of(source, "middle starts"));
    assert_int_equal(name.scopes[1].line, line_of(source, "middle calls"));
    assert_string_equal(name.scopes[2].file, header);
    assert_int_equal(name.scopes[2].first_line, line_of(header, "leaf starts"));
    assert_int_equal(name.scopes[2].line, line_of(header, "leaf works"));
    assert_string_equal(name.scopes[2].line_file, "");
    assert_true(same_function(name.scopes[1], function_at(subject, "middle")));
    subject_close(subject);
}

static void header_has_one_path_however_included(void **state)
{
    struct subject subject = subject_open(*state);
    struct native_name name = {0};
    find_inlined(subject, "twin", 1, "leaf", &name);
    assert_string_equal(name.scopes[1].file, FIXTURE_SOURCES "sample.h");
    subject_close(subject);
}

static void parts_and_aliases_are_one_function(void **state)
{
    struct subject subject = subject_open(*state);
    struct native_scope whole = function_at(subject, "__internal_work");
    assert_string_equal(whole.name, "work");
    assert_true(same_function(whole, function_at(subject, "__internal_work.cold")));
    subject_close(subject);
}

static void statics_of_one_name_differ_by_file(void **state)
{
    struct subject subject = subject_open(*state);
    struct native_scope clone = function_at(subject, "twin.constprop.0");
    struct native_scope other = function_at(subject, "twin");
    assert_string_equal(clone.name, "twin");
    assert_string_equal(other.name, "twin");
    assert_string_equal(path_basename(clone.file), "sample.c");
    assert_string_equal(path_basename(other.file), "other.c");
    subject_close(subject);
}

static void symbols_claim_only_their_own_bytes(void **state)
{
    static const char *const every_four_bytes[] = {"wide", "nested", "wide", "", "sizeless", "",
                                                   "bare", "label",  "",     "", "restorer"};
    struct subject subject = subject_open(*state);
    uint64_t start = symbol_of(subject.binary, "wide").address;
    for (size_t at = 0; at < 4 * COUNT_OF(every_four_bytes); at++)
        assert_string_equal(name_at(subject.names, start + at), every_four_bytes[at / 4]);
    struct native_name name = {0};
    names_find(subject.names, start + 22, &name);
    assert_int_equal(name.bounds.address, start + 20);
    assert_int_equal(name.bounds.size, 4);
    assert_string_equal(name_at(subject.names, symbol_of(subject.binary, "_init").address + 4),
                        "_init");
    subject_close(subject);
}

static void labels_claim_nothing_where_symbols_are_missing(void **state)
{
    struct subject subject = subject_open(*state);
    uint64_t bare = symbol_of(subject.binary, "bare").address;
    struct symbol bounds;
    assert_string_equal(name_at(subject.names, bare + 5), "");
    assert_false(binary_function_bounds(subject.binary, bare + 5, &bounds));
    subject_close(subject);
}

static void discarded_functions_claim_no_code(void **state)
{
    struct subject subject = subject_open(*state);
    struct symbol kept = symbol_of(subject.binary, "kept");
    for (uint64_t at = 0; at < kept.size; at++)
        assert_string_equal(name_at(subject.names, kept.address + at), "kept");
    struct native_name name = {0};
    find_inlined(subject, "kept", 1, "leaf", &name);
    subject_close(subject);
}

static void object_file_is_no_source(void **state)
{
    struct subject subject = subject_open(*state);
    assert_string_equal(function_at(subject, "lonely").file, "");
    subject_close(subject);
}

static void dynamic_linker_has_no_second_start(void **state)
{
    struct subject subject = subject_open(*state);
    uint64_t entry = binary_info(subject.binary)->entry;
    assert_string_equal(name_at(subject.names, entry), "_dl_start_user");
    assert_string_equal(name_at(subject.names, entry + 40), "_dl_start_user");
    subject_close(subject);
}

/* What the stubs that a function calls are named, in order. */
static void assert_calls(struct subject subject, const char *function, const char *expected)
{
    enum {
        CALL = 0xe8,
        CALL_BYTES = 5
    };
    struct symbol symbol = symbol_of(subject.binary, function);
    CLEANUP(buffer_free) struct buffer called = {0};
    for (uint64_t at = symbol.address; at + CALL_BYTES <= symbol.address + symbol.size; at++) {
        uint8_t operation;
        int32_t distance;
        binary_read(subject.binary, at, &operation, 1);
        binary_read(subject.binary, at + 1, &distance, sizeof distance);
        const char *name = name_at(subject.names, at + CALL_BYTES + distance);
        if (operation == CALL && text_ends_with(name, "@plt"))
            buffer_add_format(&called, "%s ", name);
    }
    assert_string_equal(buffer_text(&called), expected);
}

static void stubs_are_named_after_their_targets(void **state)
{
    struct subject subject = subject_open(*state);
    assert_calls(subject, "outer", "getpid@plt ");
    assert_calls(subject, "take_address", "indirect@plt getppid@plt ");
    const struct elf_file *file = binary_location(subject.binary)->file;
    const struct elf_section *second = elf_file_section(file, ".plt.sec");
    for (uint64_t at = 0; second && at < second->size; at += 16)
        assert_string_equal(
            name_at(subject.names, elf_file_section(file, ".plt")->address + 16 + at),
            name_at(subject.names, second->address + at));
    subject_close(subject);
}

/* Each stub's jump is written anew between `before` and `after`, as another linker has it. */
static void assert_names_outlast(const char *path, const char *section_name, size_t entry_size,
                                 const char *before, const char *after)
{
    static const uint8_t jump[] = {0xff, 0x25};
    struct subject subject = subject_open(path);
    CLEANUP(buffer_free) struct buffer image = read_whole(path);
    const struct elf_section *section =
        elf_file_section(binary_location(subject.binary)->file, section_name);
    size_t count = 0;
    for (uint64_t at = 0; section && at < section->size; at += entry_size) {
        uint8_t *entry = image.bytes + section->offset + at;
        if (memcmp(entry, jump, sizeof jump) != 0)
            continue;
        uint32_t distance;
        memcpy(&distance, entry + sizeof jump, sizeof distance);
        distance -= strlen(before);
        entry = mempcpy(mempcpy(entry, before, strlen(before)), jump, sizeof jump);
        mempcpy(mempcpy(entry, &distance, sizeof distance), after, strlen(after));
        count++;
    }
    struct binary *binary;
    assert_ok(binary_open_image(image.bytes, image.size, "relinked", &binary));
    struct names *names = names_open(binary);
    for (uint64_t at = 0; count && at < section->size; at += entry_size)
        assert_string_equal(name_at(names, section->address + at),
                            name_at(subject.names, section->address + at));
    names_close(names);
    binary_release(binary);
    subject_close(subject);
    if (count < 2)
        skip(); /* this compiler's stubs are of another form */
}

static void stubs_of_other_linkers_have_the_same_names(void **state)
{
    assert_names_outlast(*state, ".plt.got", 8, "", "\xcc\xcc");
    assert_names_outlast(*state, ".plt.got", 8, "\xf2", "\x90");
    assert_names_outlast(*state, ".plt", 16, "\x41\xbb\1\1\1\1", "\xcc\xcc\xcc\xcc");
}

static void package_is_not_taken_for_a_split_function(void **state)
{
    struct subject subject = subject_open(*state);
    assert_string_equal(function_at(subject, "main.cold").name, "main.cold");
    subject_close(subject);
}

static void cxx_function_is_the_same_inlined_or_not(void **state)
{
    static const char *const functions[][3] = {
        {"_ZNK6shapes3Box4areaEi", "shapes::Box::area", "(int) const"},
        {"_ZN6shapesL4growERKNS_3BoxEPi", "shapes::grow", "(shapes::Box const&, int*)"},
        {"_ZN6shapesL4growEd", "shapes::grow", "(double)"},
        {"_ZN6shapes5twiceIiEET_S1_", "shapes::twice<int>", "(int)"},
        {"_ZN12_GLOBAL__N_16hiddenEl", "(anonymous namespace)::hidden", NULL},
    };
    struct subject subject = subject_open(*state);
    struct symbol host = symbol_of(subject.binary, "drive");
    assert_string_equal(function_at(subject, "drive").name, "drive");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        struct native_scope function = function_at(subject, functions[i][0]);
        assert_string_equal(function.name, functions[i][1]);
        if (functions[i][2])
            assert_string_equal(function.signature, functions[i][2]);
        bool is_inlined = false;
        for (uint64_t at = 0; at < host.size; at++) {
            struct native_name name;
            names_find(subject.names, host.address + at, &name);
            is_inlined |= name.scope_count == 2 && same_function(name.scopes[1], function);
        }
        assert_true(is_inlined);
    }
    subject_close(subject);
}

static void c_library_has_its_public_names(void **state)
{
    static const char *const functions[] = {"malloc", "free", "read", "pthread_mutex_lock", "puts"};
    struct subject subject = subject_open(*state);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        assert_string_equal(function_at(subject, functions[i]).name, functions[i]);
    subject_close(subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_FIXTURE(inlined_calls_have_their_lines, "gcc"),
        ON_FIXTURE(inlined_calls_have_their_lines, "gcc32"),
        ON_FIXTURE(inlined_calls_have_their_lines, "dwarf4"),
        ON_FIXTURE(inlined_calls_have_their_lines, "debug-frame64"),
        ON_FIXTURE(inlined_calls_have_their_lines, "lto"),
        ON_FIXTURE(inlined_calls_have_their_lines, "clang"),
        ON_FIXTURE(inlined_calls_have_their_lines, "dwz"),
        ON_FIXTURE(inlined_calls_have_their_lines, "zstd"),
        ON_FIXTURE(labels_claim_nothing_where_symbols_are_missing, "stripped"),
        ON_FIXTURE(discarded_functions_claim_no_code, "discarded"),
        ON_FIXTURE(object_file_is_no_source, "sourceless"),
        ON_FILE(dynamic_linker_has_no_second_start, "/lib64/ld-linux-x86-64.so.2"),
        ON_FILE(dynamic_linker_has_no_second_start, "/lib/ld-linux.so.2"),
        ON_FIXTURE(header_has_one_path_however_included, "gcc"),
        ON_FIXTURE(parts_and_aliases_are_one_function, "gcc"),
        ON_FIXTURE(parts_and_aliases_are_one_function, "symbols"),
        ON_FIXTURE(statics_of_one_name_differ_by_file, "gcc"),
        ON_FIXTURE(statics_of_one_name_differ_by_file, "symbols"),
        ON_FIXTURE(symbols_claim_only_their_own_bytes, "gcc"),
        ON_FIXTURE(symbols_claim_only_their_own_bytes, "gcc32"),
        ON_FIXTURE(stubs_are_named_after_their_targets, "gcc"),
        ON_FIXTURE(stubs_are_named_after_their_targets, "gcc32"),
        ON_FIXTURE(stubs_are_named_after_their_targets, "ibt"),
        ON_FIXTURE(stubs_are_named_after_their_targets, "ibt32"),
        ON_FIXTURE(stubs_are_named_after_their_targets, "clang"),
        ON_FIXTURE(stubs_of_other_linkers_have_the_same_names, "gcc"),
        ON_FIXTURE(package_is_not_taken_for_a_split_function, "dotted"),
        ON_FIXTURE(cxx_function_is_the_same_inlined_or_not, "cxx-gcc"),
        ON_FIXTURE(cxx_function_is_the_same_inlined_or_not, "cxx-clang"),
        ON_FILE(c_library_has_its_public_names, "/lib/x86_64-linux-gnu/libc.so.6"),
        ON_FILE(c_library_has_its_public_names, "/lib32/libc.so.6"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
