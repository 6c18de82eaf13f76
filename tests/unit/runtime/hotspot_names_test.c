#include <string.h>

#include "runtime/hotspot/java_names.h"
#include "runtime/hotspot/java_text.h"
#include "testing.h"

static int open_arena(void **state)
{
    *state = allocate_zeroed(1, sizeof(struct arena));
    return 0;
}

static int close_arena(void **state)
{
    arena_free(*state);
    free(*state);
    return 0;
}

#define NAME(...) java_name_method(&(struct java_method){__VA_ARGS__}, *state)

static void a_method_reads_as_it_was_written(void **state)
{
    struct source_function get =
        NAME("java/util/HashMap", "get", "(Ljava/lang/Object;[[IZ)V", "HashMap.java", 7);
    assert_string_equal(get.name, "java.util.HashMap.get");
    assert_string_equal(get.signature, "(Object, int[][], boolean)");
    assert_string_equal(get.module, "java.util");
    assert_string_equal(get.file, "java/util/HashMap.java");
    assert_int_equal(get.line, 7);
    assert_int_equal(get.flags, FUNCTION_MANAGED);

    struct source_function made = NAME("App$Inner", "<init>", "()V", "App.java", 1);
    assert_string_equal(made.name, "App$Inner.<init>");
    assert_string_equal(made.signature, "()");
    assert_string_equal(made.file, "App.java");
    assert_null(made.module);
    assert_int_equal(made.flags, FUNCTION_MANAGED);
}

static void overloads_differ_where_lines_do_not(void **state)
{
    assert_string_equal(NAME("A", "f", "(Ljava/sql/Date;)I", "", 0).signature,
                        "(java.sql.Date): int");
    assert_string_equal(NAME("A", "f", "()[La/B;", "A.java", 0).signature, "(): a.B[]");
    assert_string_equal(NAME("A", "f", "(La/B;)Ljava/lang/Object;", "A.scala", 3).signature,
                        "(B): Object");
}

static void classes_made_at_run_time_lose_their_numbers(void **state)
{
    static const char *const cases[][2] = {
        {"a/Foo$$Lambda$12", "a.Foo$$Lambda.f"},
        {"a/Foo$$Lambda$12/123456", "a.Foo$$Lambda.f"},
        {"Foo$$Lambda$1+0x0000000800c01234", "Foo$$Lambda.f"},
        {"Foo2$$Lambda+0x800000028", "Foo2$$Lambda.f"},
        {"java/lang/invoke/LambdaForm$MH", "java.lang.invoke.LambdaForm$MH.f"},
        {"java/lang/invoke/LambdaForm$MH/0x00007f0000001000", "java.lang.invoke.LambdaForm$MH.f"},
        {"$Proxy0", "$Proxy.f"},
        {"com/sun/proxy/$Proxy12", "com.sun.proxy.$Proxy.f"},
        {"jdk/proxy2/$Proxy12", "jdk.proxy.$Proxy.f"},
        {"jdk/MHProxy1/Task2+0x00007f0000001000", "jdk.MHProxy.Task2.f"},
        {"sun/reflect/GeneratedMethodAccessor7", "sun.reflect.GeneratedMethodAccessor.f"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct source_function function = NAME(cases[i][0], "f", "()V", "", 0);
        assert_string_equal(function.name, cases[i][1]);
        assert_true(function.flags & FUNCTION_GENERATED);
    }
}

static void a_users_classes_keep_their_numbers(void **state)
{
    assert_string_equal(NAME("a/$Proxy1", "f", "()V", "A.java", 0).name, "a.$Proxy1.f");
    assert_string_equal(NAME("A$$Lambda$1", "f", "()V", "", 4).name, "A$$Lambda$1.f");
    assert_string_equal(NAME("a/My$Proxy1", "f", "()V", "", 0).name, "a.My$Proxy1.f");
    assert_string_equal(NAME("A$1", "f", "()V", "", 0).name, "A$1.f");
    assert_string_equal(NAME("Box0x12345678", "f", "()V", "", 0).name, "Box0x12345678.f");
}

static void names_that_a_compiler_made_are_marked(void **state)
{
    static const char *const cases[][2] = {
        {"A", "lambda$main$0"}, {"App$$anonfun$4$$anon$1", "bar"}, {"A$", "$anonfun$main$1"},
        {"A$1", "run"},         {"AKt", "main$lambda$0"},          {"AKt", "main$lambda-0"},
        {"A", "invokeSuspend"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(NAME(cases[i][0], cases[i][1], "()V", "A.kt", 1).flags & FUNCTION_GENERATED);
    assert_false(NAME("App$", "$plus$eq", "()V", "App.scala", 1).flags & FUNCTION_GENERATED);
}

static void every_encoding_becomes_utf8(void **state)
{
    assert_string_equal(
        NAME("É", "\xed\xa0\xb5\xed\xb2\x9cz\xc0\x80\xed\xa0\xb5", "()V", "", 0).name,
        "É.𝒜z\ufffd\ufffd");
    CLEANUP(buffer_free) struct buffer text = {0};
    java_text_add_units(&text, (const uint8_t[]){'a', 0xe9}, 2, 1);
    java_text_add_units(&text, (const uint8_t[]){0xac, 0x20, 0x35, 0xd8, 0x9c, 0xdc, 0x35, 0xd8}, 4,
                        2);
    assert_string_equal(buffer_text(&text), "aé€𝒜\ufffd");
}

static void any_symbols_give_a_name(void **state)
{
    static const char *const pieces[] = {"(",      ")",         "L",    ";",    "[",    "/",
                                         "I",      "$",         "1",    "x",    "+0x",  "$$Lambda",
                                         "$Proxy", "jdk/proxy", "\xed", "\xa0", "\xc0", "12345678"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        CLEANUP(buffer_free) struct buffer text = {0};
        for (uint64_t left = random_below(&seed, 7); left--;)
            buffer_add_text(&text, pieces[random_below(&seed, COUNT_OF(pieces))]);
        AUTO_FREE char *symbol = text_copy(buffer_text(&text));
        assert_non_null(strstr(NAME(symbol, "f", symbol, "", 0).name, ".f"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_reads_as_it_was_written),
        cmocka_unit_test(overloads_differ_where_lines_do_not),
        cmocka_unit_test(classes_made_at_run_time_lose_their_numbers),
        cmocka_unit_test(a_users_classes_keep_their_numbers),
        cmocka_unit_test(names_that_a_compiler_made_are_marked),
        cmocka_unit_test(every_encoding_becomes_utf8),
        cmocka_unit_test(any_symbols_give_a_name),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
