#include "testing.h"

#include <string.h>

#include "runtime/dotnet/label.h"

static struct code *read_label(const char *label)
{
    struct code *code = code_new(0x1000, 16, label, strlen(label));
    assert_true(dotnet_read_label(code));
    return code;
}

static void methods_read_as_in_csharp(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"int32[] [Hot] Hot::leaf(int32)[QuickJitted]", "Hot", "Hot.leaf", "(int)"},
        {"class [System.Runtime]System.Action`1<int32> [A.B] N.P::F(class N.I[],bool&)", "A.B",
         "N.P.F", "(N.I[], bool&)"},
        {"!!0 [P] N.Box`1+In`1[System.Int32,System.__Canon]::Go(!0,!!0)[PreJIT]", "P",
         "N.Box<int>.In<__Canon>.Go", "(!0, !!0)"},
        {"instance void [P] L`1+E[Pair`2[System.Byte[],A+B]]::.ctor(valuetype [X]L`1/E<!0,uint8>)",
         "P", "L<Pair<byte[], A.B>>.E..ctor", "(L.E<!0, byte>)"},
        {"void [P] M+map@7-1[System.__Canon,System.Int32[,]]::Invoke()", "P",
         "M.map@7-1<__Canon, int[,]>.Invoke", "()"},
        {"void [P] dynamicClass::Go(pMT: 0x7fb65dd264e8,int32)", "P", "Go", "(?, int)"},
        {"void [Some Name] dynamicClass::IL_STUB_PInvoke(native int,P/Cmp /* MT: 0x7f77 */)",
         "Some Name", "IL_STUB_PInvoke", "(nint, P.Cmp)"},
        {"void [C] System.String::F(method void *(object),int64)[PreJIT]", "C", "System.String.F",
         "(method void *(object), long)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct code *code = read_label(cases[i][0]);
        assert_string_equal(code->function.module, cases[i][1]);
        assert_string_equal(code->function.name, cases[i][2]);
        assert_string_equal(code->function.signature, cases[i][3]);
        assert_int_equal(code->function.flags, FUNCTION_MANAGED);
        code_release(code);
    }
}

static void labels_give_tier_and_flags(void **state)
{
    (void)state;
    enum {
        GENERATED = FUNCTION_MANAGED | FUNCTION_GENERATED
    };
    static const struct {
        const char *label;
        enum tier tier;
        uint32_t flags;
        uint32_t function_flags;
    } cases[] = {
        {"void [P] P::F()", TIER_JIT, CODE_COUNTED, FUNCTION_MANAGED},
        {"void [P] P::F()[PreJIT]", TIER_PRECOMPILED, 0, FUNCTION_MANAGED},
        {"void [P] P::F()[OptimizedTier1OSR]", TIER_OPTIMISED, CODE_COUNTED | CODE_OSR,
         FUNCTION_MANAGED},
        {"void [P] P+<>c::<Main>b__0_0()[QuickJitted]", TIER_BASELINE, CODE_COUNTED, GENERATED},
        {"void [P] P+<Run>d__9::MoveNext()[Optimized]", TIER_OPTIMISED, CODE_COUNTED, GENERATED},
        {"stub Allocate<FixupPrecode>", TIER_RUNTIME, 0, 0},
        {"stub<12> GenerateResolveStub<GenerateResolveStub>", TIER_RUNTIME, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct code *code = read_label(cases[i].label);
        assert_int_equal(code->tier, cases[i].tier);
        assert_int_equal(code->flags, cases[i].flags);
        assert_int_equal(code->function.flags, cases[i].function_flags);
        code_release(code);
    }
}

static void a_damaged_label_is_read_or_left_alone(void **state)
{
    (void)state;
    static const char marks[] = "[]()<>`+,/ :9";
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        char label[] =
            "void [P] L`1+E`2[Pair`2[A[],A+B],C,D]::F(class [X]L`1/E<!0> /* MT */)[PreJIT]";
        for (int i = 0; i < 4; i++)
            label[random_below(&seed, sizeof label - 1)] = marks[random_below(&seed, sizeof marks)];
        struct code *code = code_new(0x1000, 16, label, strlen(label));
        bool is_read = dotnet_read_label(code);
        assert_int_equal(code->function.name != code->label, is_read);
        assert_int_equal(code->kind != 0, is_read);
        code_release(code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_read_as_in_csharp),
        cmocka_unit_test(labels_give_tier_and_flags),
        cmocka_unit_test(a_damaged_label_is_read_or_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
