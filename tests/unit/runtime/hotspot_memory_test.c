/* The caches of methods and code, over a made-up JVM. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "fake_jvm.h"
#include "runtime/hotspot/classes.h"
#include "runtime/hotspot/kotlin_lines.h"
#include "testing.h"

static const char *name_in_new_round(struct fake *fake, uint64_t method)
{
    remote_begin_round(&fake->jvm.remote);
    turnover_poll(&fake->jvm);
    return methods_find(&fake->jvm, method)->function->name;
}

/* After an attach, no sample may ever fall into the interpreter. */
static void the_interpreter_is_a_caller_before_it_is_sampled(void **state)
{
    struct fake *fake = *state;
    put_block(fake, CODE, "Interpreter", 0);
    struct walk walk = {.process = &fake->process};
    struct caller caller = {.pc = CODE + SLOT - 1, .sp = WORD};
    assert_true(caller_enter(&fake->jvm, &walk, caller, CALLEE_METHOD));
}

static void an_unloaded_class_does_not_lend_its_name(void **state)
{
    struct fake *fake = *state;
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    collect(fake);
    put_class(fake, CLASS, "New");
    assert_string_equal(name_in_new_round(fake, OTHER_METHOD), "New.second");
    assert_string_equal(name_in_new_round(fake, METHOD), "New.first");
}

static void a_dead_method_that_was_read_does_not_lend_its_name(void **state)
{
    struct fake *fake = *state;
    count_classes(fake, 1, 1);
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    put_class(fake, CLASS, "New");
    count_classes(fake, 2, 1);
    assert_string_equal(name_in_new_round(fake, METHOD), "New.first");
}

static void a_collection_renews_methods_only_if_they_can_be_redefined(void **state)
{
    struct fake *fake = *state;
    count_classes(fake, 1, 0);
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    put_class(fake, CLASS, "New");
    collect(fake);
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    put(fake, MAY_HOTSWAP, 0, true);
    collect(fake);
    assert_string_equal(name_in_new_round(fake, METHOD), "New.first");
}

static void without_counters_no_method_is_kept_once_there_was_a_collection(void **state)
{
    struct fake *fake = *state;
    collect(fake);
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    put_class(fake, CLASS, "New");
    assert_string_equal(name_in_new_round(fake, METHOD), "New.first");
}

static void the_first_unloading_casts_doubt_and_a_mere_collection_does_not(void **state)
{
    struct fake *fake = *state;
    struct jvm *jvm = &fake->jvm;
    uint64_t sample_time = clock_now() - 1;
    count_classes(fake, 1, 0);
    collect(fake);
    uint64_t first_seen = methods_find(jvm, METHOD)->first_seen;
    assert_false(turnover_doubts_method(jvm, sample_time, first_seen));
    count_classes(fake, 2, 1);
    first_seen = methods_find(jvm, OTHER_METHOD)->first_seen;
    assert_true(turnover_doubts_method(jvm, sample_time, first_seen));
}

static void records_that_were_read_after_their_code_had_gone_are_refused(void **state)
{
    struct fake *fake = *state;
    struct jvm *jvm = &fake->jvm;
    put_block(fake, CODE, "nmethod", METHOD);
    assert_int_equal(code_cache_visit(jvm, CODE), BLOB_READY);
    struct blob *blob = code_cache_known(jvm->code_cache, CODE);
    blob->has_new_records = true;
    assert_true(code_cache_confirm(jvm, blob));
    put_block(fake, CODE, "nmethod", OTHER_METHOD);
    blob->has_new_records = true;
    assert_false(code_cache_confirm(jvm, blob));
}

static void records_that_were_freed_before_their_code_are_refused(void **state)
{
    struct fake *fake = *state;
    struct jvm *jvm = &fake->jvm;
    jvm->layout.immutable_data = word(OWNER + 1);
    put_block(fake, CODE, "nmethod", METHOD);
    put(fake, CODE, OWNER + 1, OTHER_CLASS);
    assert_int_equal(code_cache_visit(jvm, CODE), BLOB_READY);
    struct blob *blob = code_cache_known(jvm->code_cache, CODE);
    blob->has_new_records = true;
    assert_true(code_cache_confirm(jvm, blob));
    put(fake, CODE, OWNER + 1, CODE + 2 * SLOT);
    blob->has_new_records = true;
    assert_false(code_cache_confirm(jvm, blob));
}

static void a_pool_may_change_hands_without_a_collection(void **state)
{
    struct fake *fake = *state;
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    put_class(fake, OTHER_CLASS, "New");
    assert_string_equal(name_in_new_round(fake, OTHER_METHOD), "New.second");
}

static void code_in_a_merged_block_does_not_name_earlier_samples(void **state)
{
    struct fake *fake = *state;
    struct jvm *jvm = &fake->jvm;
    put_block(fake, CODE + SLOT, "nmethod", METHOD);
    assert_int_equal(code_cache_visit(jvm, CODE + SLOT), BLOB_READY);
    uint64_t sample_time = clock_now() - 1;
    collect(fake);
    put_block(fake, CODE, "nmethod", OTHER_METHOD);
    remote_begin_round(&jvm->remote);
    code_cache_forget(jvm, CODE + SLOT, CODE + SLOT + 1);
    assert_int_equal(code_cache_visit(jvm, CODE), BLOB_READY);
    const struct blob *blob = code_cache_known(jvm->code_cache, CODE);
    assert_true(turnover_doubts_code(jvm, sample_time, blob->first_seen));
}

static void code_that_is_newer_than_the_round_gets_no_older_name(void **state)
{
    struct fake *fake = *state;
    collect(fake);
    put_block(fake, CODE, "nmethod", METHOD);
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    put(fake, COLLECTIONS, 0, 2);
    put_class(fake, CLASS, "New");
    assert_int_equal(code_cache_visit(&fake->jvm, CODE), BLOB_READY);
    assert_string_equal(code_cache_known(fake->jvm.code_cache, CODE)->function->name, "New.first");
}

static void endless_classes_are_forgotten_and_code_keeps_its_function(void **state)
{
    struct fake *fake = *state;
    struct jvm *jvm = &fake->jvm;
    put_block(fake, CODE, "nmethod", METHOD);
    assert_int_equal(code_cache_visit(jvm, CODE), BLOB_READY);
    for (unsigned count = 1; !methods_begin_round(jvm->methods); count++) {
        assert_true(count < METHOD_LIMIT);
        char name[SLOT / 2];
        snprintf(name, sizeof name, "Script%u", count);
        put_class(fake, CLASS, name);
        collect(fake);
        name_in_new_round(fake, OTHER_METHOD);
    }
    code_cache_renew_functions(jvm);
    put_class(fake, CLASS, "Old");
    collect(fake);
    assert_string_equal(name_in_new_round(fake, METHOD), "Old.first");
    assert_ptr_equal(code_cache_known(jvm->code_cache, CODE)->function,
                     methods_find(jvm, METHOD)->function);
}

static const char *name_of_running_code(struct fake *fake)
{
    remote_begin_round(&fake->jvm.remote);
    turnover_poll(&fake->jvm);
    return code_cache_find(&fake->jvm, CODE + SLOT - 1, clock_now() + 1)->function->name;
}

static void assert_replaced_code_is_noticed(struct fake *fake, void (*cycle)(struct fake *fake))
{
    fake->jvm.turnover.is_shenandoah = true;
    put_block(fake, CODE, "nmethod", METHOD);
    assert_string_equal(name_of_running_code(fake), "Old.first");
    if (cycle)
        cycle(fake);
    put_block(fake, CODE, "nmethod", OTHER_METHOD);
    assert_string_equal(name_of_running_code(fake), "Old.second");
}

static void count_a_phase(struct fake *fake)
{
    put_counters(fake, 1, 0, 1);
}

static void code_that_shenandoah_has_freed_does_not_lend_its_name(void **state)
{
    count_classes(*state, 1, 0);
    assert_replaced_code_is_noticed(*state, count_a_phase);
}

static void without_counters_shenandoah_may_have_freed_code_at_any_time(void **state)
{
    assert_replaced_code_is_noticed(*state, NULL);
}

/* The JVM keeps to itself those that -XX:PerfDataMemorySize has no room for. */
static void shenandoah_may_have_freed_code_if_only_its_counters_are_missing(void **state)
{
    struct fake *fake = *state;
    count_classes(fake, 1, 0);
    char *name = memmem(fake->bytes, sizeof fake->bytes, "sun.gc", strlen("sun.gc"));
    *name = 'x';
    assert_replaced_code_is_noticed(fake, NULL);
}

static void code_of_another_optimiser_is_not_called_c2s(void **state)
{
    struct fake *fake = *state;
    fake->jvm.has_jvmci = true;
    fake->jvm.layout.level = word(OWNER + 1);
    put_block(fake, CODE, "nmethod", METHOD);
    put(fake, CODE, OWNER + 1, HIGHEST_LEVEL);
    assert_int_equal(code_cache_visit(&fake->jvm, CODE), BLOB_READY);
    assert_string_equal(code_cache_known(fake->jvm.code_cache, CODE)->code->compiler, "JVMCI");
}

static uint32_t mapped_line(const char *map, uint32_t line)
{
    struct code_line entry = {.line = line};
    kotlin_map_apply(map, &entry, 1);
    return entry.line;
}

static void code_that_kotlin_inlined_has_the_line_of_its_call(void **state)
{
    (void)state;
    char map[] = "SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\nAKt\n+ 2 B.kt\nBKt\n"
                 "*L\n1#1,33:1\n70#2,7:34\n"
                 "*S KotlinDebug\n*F\n+ 1 A.kt\nother/AKt\n+ 2 A.kt\nAKt\n"
                 "*L\n27#2:39,2\n14#2:34,2\n15#1:36\n-1#2:37\n*E\n";
    static const uint32_t cases[][2] = {{33, 33}, {34, 14}, {35, 14}, {36, 0},
                                        {37, 0},  {38, 0},  {40, 27}, {41, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(mapped_line(map, cases[i][0]), cases[i][1]);
    for (size_t length = sizeof map; length--;) {
        map[length] = 0;
        uint32_t line = mapped_line(map, 35);
        assert_true(line == 14 || line == 0 || line == 35);
    }
}

static void kotlins_map_is_found_in_the_pool(void **state)
{
    struct fake *fake = *state;
    CLEANUP(buffer_free) struct buffer texts = {0};
    class_append_source_map(&fake->jvm, POOL, &texts);
    assert_int_equal(texts.size, 1);
    put_symbol(fake, 2, "SMAP\nA.kt\n");
    remote_begin_round(&fake->jvm.remote);
    class_append_source_map(&fake->jvm, POOL, &texts);
    assert_string_equal((const char *)texts.bytes + 1, "SMAP\nA.kt\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_fake, close_fake)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_interpreter_is_a_caller_before_it_is_sampled),
        TEST(an_unloaded_class_does_not_lend_its_name),
        TEST(a_dead_method_that_was_read_does_not_lend_its_name),
        TEST(a_collection_renews_methods_only_if_they_can_be_redefined),
        TEST(without_counters_no_method_is_kept_once_there_was_a_collection),
        TEST(the_first_unloading_casts_doubt_and_a_mere_collection_does_not),
        TEST(records_that_were_read_after_their_code_had_gone_are_refused),
        TEST(records_that_were_freed_before_their_code_are_refused),
        TEST(a_pool_may_change_hands_without_a_collection),
        TEST(code_in_a_merged_block_does_not_name_earlier_samples),
        TEST(code_that_is_newer_than_the_round_gets_no_older_name),
        TEST(endless_classes_are_forgotten_and_code_keeps_its_function),
        TEST(code_that_shenandoah_has_freed_does_not_lend_its_name),
        TEST(without_counters_shenandoah_may_have_freed_code_at_any_time),
        TEST(shenandoah_may_have_freed_code_if_only_its_counters_are_missing),
        TEST(code_of_another_optimiser_is_not_called_c2s),
        cmocka_unit_test(code_that_kotlin_inlined_has_the_line_of_its_call),
        TEST(kotlins_map_is_found_in_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
