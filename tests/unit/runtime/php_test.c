#include "testing.h"

#include <string.h>

#include "runtime/php/label.h"
#include "runtime/php/step.h"

static void every_kind_of_label_is_known(void **state)
{
    (void)state;
    static const struct {
        const char *label;
        const char *name;
        enum php_kind kind;
    } cases[] = {
        {"TRACE-7$Shop\\Cart::total$12", "Shop\\Cart::total", PHP_COMPILED},
        {"TRACE-8$/srv/$a/index.php$3", "index.php", PHP_COMPILED},
        {"TRACE-9$class@anonymous", "class@anonymous", PHP_COMPILED},
        {"JIT$Shop\\Cart@anonymous", "Shop\\Cart@anonymous", PHP_COMPILED},
        {"ESCAPE-7-2", "trace_escape", PHP_STUB},
        {"JIT$$trace_exit", "trace_exit", PHP_EXIT_HANDLER},
        {"jit$$trace_exit_32", "trace_exit", PHP_EXIT_STUBS},
        {"TRACE-7$total", "TRACE-7$total", PHP_FOREIGN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct code *code = code_new(0x1000, 16, cases[i].label, strlen(cases[i].label));
        assert_int_equal(php_read_label(code), cases[i].kind != PHP_FOREIGN);
        assert_int_equal(php_kind_of(code), cases[i].kind);
        assert_string_equal(code->function.name, cases[i].name);
        code_release(code);
    }
}

static bool is_jit_memory(const char *path)
{
    return php_is_jit_memory(&(struct mapping){.image = &(struct image){.path = (char *)path}});
}

static void compiled_code_may_lie_in_huge_pages(void **state)
{
    (void)state;
    assert_true(is_jit_memory("/dev/zero (deleted)"));
    assert_true(is_jit_memory("/anon_hugepage (deleted)"));
    assert_false(is_jit_memory("//anon"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_label_is_known),
        cmocka_unit_test(compiled_code_may_lie_in_huge_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
