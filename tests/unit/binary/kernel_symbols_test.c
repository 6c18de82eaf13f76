#include "support.h"

#include <string.h>

#include "binary/kernel_symbols.h"

static struct error *load(const char *folder, const char *text, struct kernel_symbols **symbols)
{
    CLEANUP(buffer_free) struct buffer contents = {0};
    buffer_add_text(&contents, text);
    scratch_write(folder, "kallsyms", &contents);
    AUTO_FREE char *path = text_format("%s/kallsyms", folder);
    return kernel_symbols_load(path, symbols);
}

static void function_ends_at_the_next_symbol(void **state)
{
    struct kernel_symbols *symbols = NULL;
    assert_ok(load(*state,
                   "ffffffffc0000010 t in_module\t[ext4]\n"
                   "ffffffff81000000 T _stext\n"
                   "ffffffff81000000 T startup\n"
                   "nonsense\n"
                   "ffffffff81000040 t helper.isra.0\n"
                   "ffffffff81000080 T _etext\n"
                   "ffffffff81000100 D data\n",
                   &symbols));
    struct symbol bounds;
    assert_string_equal(kernel_symbols_find(symbols, 0xffffffff8100003f, &bounds), "startup");
    assert_int_equal(bounds.size, 0x40);
    assert_string_equal(kernel_symbols_find(symbols, 0xffffffff81000040, &bounds), "helper");
    assert_string_equal(kernel_symbols_find(symbols, 0xffffffffc0000020, &bounds), "in_module");
    assert_null(kernel_symbols_find(symbols, 0xffffffff80000000, &bounds));
    assert_null(kernel_symbols_find(symbols, 0xffffffff81000080, &bounds));
    assert_null(kernel_symbols_find(symbols, 0xffffffff81000100, &bounds));
    assert_null(kernel_symbols_find(symbols, 0xffffffffc0001000, &bounds));
    kernel_symbols_free(symbols);
}

static void hidden_addresses_come_with_the_fix(void **state)
{
    struct kernel_symbols *symbols;
    struct error *error = load(*state, "0000000000000000 T startup\n", &symbols);
    assert_non_null(error);
    assert_non_null(strstr(error->fix, "kptr_restrict"));
    error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(function_ends_at_the_next_symbol, scratch_set_up,
                                        scratch_tear_down),
        cmocka_unit_test_setup_teardown(hidden_addresses_come_with_the_fix, scratch_set_up,
                                        scratch_tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
