#include "testing.h"

#include <string.h>

#include "runtime/node/classify.h"
#include "runtime/node/label.h"

#define COMPILED (CODE_COUNTED | CODE_FRAME_POINTER)

static struct code *read_label(const char *label)
{
    struct code *code = code_new(0x1000, 16, label, strlen(label));
    assert_true(node_label_read(code, "/bin/node"));
    return code;
}

static void label_gives_name_file_line_and_column(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"JS:~leaf /app/hot.js:2:14", "leaf|/app/hot.js|2|14"},
        {"JS:*'get size /my app/a b.js:3:4", "get size|/my app/a b.js|3|4"},
        {"JS:^GET /users /app/a.js:1:2", "GET /users|/app/a.js|1|2"},
        {"JS:~f file:///my%20app/a.mjs?v=2:5:6", "f|/my app/a.mjs|5|6"},
        {"JS:o+ node:internal/util:9:1", "(anonymous)|node:internal/util|9|1"},
        {"Eval:~ :1:1", "(anonymous)|-|1|1"},
        {"Script:~ v8/gc", "(anonymous)|v8/gc|0|0"},
        {"LazyCompile:*old /a.js:7", "old|/a.js|7|0"},
        {"JS:my-sum-12-liftoff", "my-sum|-|0|0"},
        {"RegExp:a+ (\\d)", "/a+ (\\d)/|-|0|0"},
        {"RegExp.< src: 'a+' flags: 'gi'", "/a+/gi|-|0|0"},
        {"RegExp:Regular expression code", "(regular expression)|-|0|0"},
        {"Builtin:LoadIC", "Builtins_LoadIC|-|0|0"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct code *code = read_label(cases[index][0]);
        const struct source_function *function = &code->function;
        AUTO_FREE char *found =
            text_format("%s|%s|%u|%u", function->name, function->file ? function->file : "-",
                        function->line, function->column);
        assert_string_equal(found, cases[index][1]);
        assert_int_equal(!!(function->flags & FUNCTION_GENERATED),
                         strcmp(function->name, "(anonymous)") == 0);
        code_release(code);
    }
}

static void label_gives_the_tier_and_only_compilations_count(void **state)
{
    (void)state;
    static const struct {
        const char *label;
        enum tier tier;
        uint32_t flags;
        enum node_code kind;
    } cases[] = {
        {"JS:~f /a.js:1:1", TIER_INTERPRETER, CODE_BYTECODE, NODE_BYTECODE},
        {"JS:^f /a.js:1:1", TIER_BASELINE, COMPILED, NODE_BASELINE},
        {"JS:+'f /a.js:1:1", TIER_OPTIMISED, COMPILED, NODE_COMPILED},
        {"JS:o*f /a.js:1:1", TIER_OPTIMISED, COMPILED | CODE_OSR, NODE_COMPILED},
        {"JS:f-1-liftoff", TIER_BASELINE, COMPILED, NODE_COMPILED},
        {"JS:f-1-turbofan", TIER_OPTIMISED, COMPILED, NODE_COMPILED},
        {"Stub:js-to-wasm::i", TIER_RUNTIME, CODE_FRAME_POINTER, NODE_COMPILED},
        {"BytecodeHandler:LdarHandler", TIER_RUNTIME, CODE_FRAME_POINTER, NODE_HANDLER},
        {"Builtin:InterpreterEntryTrampoline", TIER_RUNTIME, CODE_FRAME_POINTER, NODE_TRAMPOLINE},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct code *code = read_label(cases[index].label);
        assert_int_equal(code->tier, cases[index].tier);
        assert_int_equal(code->flags, cases[index].flags);
        assert_int_equal(code->kind, cases[index].kind);
        assert_int_equal(!(code->function.flags & FUNCTION_MANAGED), code->tier == TIER_RUNTIME);
        code_release(code);
    }
}

static void label_of_another_vm_is_left_alone(void **state)
{
    (void)state;
    struct code *code = code_new(0x1000, 16, "py::f:/a.py", strlen("py::f:/a.py"));
    assert_false(node_label_read(code, "/bin/node"));
    assert_int_equal(code->kind, NODE_NOT_OURS);
    code_release(code);
}

static void label_cut_anywhere_still_has_a_name(void **state)
{
    (void)state;
    static const char *const labels[] = {"JS:o*'f g file:///a%20b.js:1:2", "JS:f-1-liftoff",
                                         "RegExp.> src: 'a' flags: 'g'"};
    for (size_t index = 0; index < COUNT_OF(labels); index++) {
        for (size_t length = 1; length <= strlen(labels[index]); length++) {
            struct code *code = code_new(0x1000, 16, labels[index], length);
            node_label_read(code, "/bin/node");
            assert_true(code->function.name[0]);
            code_release(code);
        }
    }
}

static void collector_and_compiler_are_told_from_the_rest(void **state)
{
    (void)state;
    assert_int_equal(node_classify_function("v8::internal::Scavenger::Process"), TIER_GC);
    assert_int_equal(node_classify_function("v8::internal::compiler::Typer::Run"), TIER_COMPILER);
    assert_int_equal(node_classify_function("v8::internal::Heap::AllocateRaw"), TIER_RUNTIME);
    assert_int_equal(node_classify_function("v8::internal::JsonParser<char>::Go"), TIER_RUNTIME);
    assert_int_equal(node_classify_function("deflate"), TIER_NATIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(label_gives_name_file_line_and_column),
        cmocka_unit_test(label_gives_the_tier_and_only_compilations_count),
        cmocka_unit_test(label_of_another_vm_is_left_alone),
        cmocka_unit_test(label_cut_anywhere_still_has_a_name),
        cmocka_unit_test(collector_and_compiler_are_told_from_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
