/* The caches of methods and code, over a made-up JVM whose every field is one word. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/interpreter.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/stubs.h"
#include "runtime/hotspot/turnover.h"
#include "testing.h"

/* Where things stand in its memory. */
enum {
    HEAP_POINTER = 0x100,
    COLLECTIONS = 0x200,
    MAY_HOTSWAP = 0x300,
    COUNTERS = 0x400,
    METHOD = 0x1000,
    OTHER_METHOD = 0x1100,
    POOL = 0x2000,
    CLASS = 0x3000,
    OTHER_CLASS = 0x3100,
    SYMBOLS = 0x4000,
    SEGMENT_MAP = 0x5000,
    CODE = 0x6000,
    MEMORY_BYTES = 0x8000,
    SLOT = 0x80, /* the size of a segment, and of the room for a symbol */
};

/* The words of a block of code, of a method and of a pool. */
enum {
    USED,
    NAME,
    SIZE,
    CODE_START,
    CODE_END,
    ENTRY,
    OWNER
};
enum {
    FIXED_PART,
    CONSTANTS,
    NAME_INDEX,
    SIGNATURE_INDEX
};
enum {
    HOLDER,
    LENGTH,
    ENTRIES
};

struct fake {
    struct process process;
    struct runtime_host host;
    struct jvm jvm;
    uint8_t bytes[MEMORY_BYTES];
};

static size_t read_fake(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct fake *fake = (const void *)((char *)memory - offsetof(struct process, memory));
    if (address > MEMORY_BYTES || size > MEMORY_BYTES - address)
        return 0;
    memcpy(bytes, fake->bytes + address, size);
    return size;
}

static void put(struct fake *fake, uint64_t base, size_t word, uint64_t value)
{
    memcpy(fake->bytes + base + word * WORD, &value, WORD);
}

static uint64_t put_symbol(struct fake *fake, uint64_t number, const char *text)
{
    uint64_t symbol = SYMBOLS + number * SLOT;
    put(fake, symbol, 0, strlen(text));
    memcpy(fake->bytes + symbol + WORD, text, strlen(text) + 1);
    return symbol;
}

static void put_method(struct fake *fake, uint64_t method, uint64_t index, const char *name)
{
    put(fake, method, FIXED_PART, method);
    put(fake, method, CONSTANTS, POOL);
    put(fake, method, NAME_INDEX, index);
    put(fake, method, SIGNATURE_INDEX, 1);
    put(fake, POOL, ENTRIES + index, put_symbol(fake, index, name));
}

static void put_class(struct fake *fake, uint64_t class, const char *name)
{
    put(fake, class, 0, put_symbol(fake, 0, name));
    put(fake, POOL, HOLDER, class);
}

/* It is two segments long, with its code in the first. */
static void put_block(struct fake *fake, uint64_t block, const char *name, uint64_t method)
{
    const uint64_t name_symbol = 4;
    put(fake, block, USED, 1);
    put(fake, block, NAME, put_symbol(fake, name_symbol, name) + WORD);
    put(fake, block, SIZE, UINT64_C(2) * SLOT);
    put(fake, block, CODE_START, block + SLOT / 2);
    put(fake, block, CODE_END, block + SLOT);
    put(fake, block, ENTRY, block + SLOT / 2);
    put(fake, block, OWNER, method);
}

static struct vm_field word(uint64_t index)
{
    return (struct vm_field){.offset = index * WORD, .width = WORD, .present = true};
}

static struct layout fake_layout(void)
{
    return (struct layout){
        .version = 21,
        .collected_heap = word(HEAP_POINTER / WORD),
        .total_collections = word(0),
        .may_hotswap = word(MAY_HOTSWAP / WORD),
        .block_used = word(USED),
        .blob_name = word(NAME),
        .blob_size = word(SIZE),
        .blob_code_begin = word(CODE_START),
        .blob_code_end = word(CODE_END),
        .osr_entry = word(ENTRY),
        .method = word(OWNER),
        .const_method = word(FIXED_PART),
        .constants = word(CONSTANTS),
        .name_index = word(NAME_INDEX),
        .signature_index = word(SIGNATURE_INDEX),
        .pool_holder = word(HOLDER),
        .pool_length = word(LENGTH),
        .pool_bytes = ENTRIES * WORD,
        .class_name = word(0),
        .symbol_length = word(0),
        .symbol_body = word(1),
    };
}

static void drop_event(void *context, const struct code_event *event)
{
    (void)context;
    code_release(event->code);
}

static int open_fake(void **state)
{
    struct fake *fake = *state = allocate_zeroed(1, sizeof *fake);
    fake->process.memory.read = read_fake;
    fake->host = (struct runtime_host){.process = &fake->process, .code.take = drop_event};
    fake->jvm = (struct jvm){.host = &fake->host,
                             .layout = fake_layout(),
                             .methods = methods_new(),
                             .code_cache = code_cache_new(),
                             .interpreter = interpreter_new(),
                             .stub_names = stub_names_new()};
    remote_init(&fake->jvm.remote, &fake->process.memory);
    fake->jvm.code_cache->heaps[fake->jvm.code_cache->heap_count++] =
        (struct code_heap){0, CODE, MEMORY_BYTES, SEGMENT_MAP, __builtin_ctz(SLOT)};
    put(fake, HEAP_POINTER, 0, COLLECTIONS);
    put(fake, POOL, LENGTH, 4);
    put(fake, POOL, ENTRIES + 1, put_symbol(fake, 1, "()V"));
    put_class(fake, CLASS, "Old");
    put_method(fake, METHOD, 2, "first");
    put_method(fake, OTHER_METHOD, 3, "second");
    return 0;
}

static int close_fake(void **state)
{
    struct jvm *jvm = &((struct fake *)*state)->jvm;
    stub_names_free(jvm->stub_names);
    interpreter_free(jvm->interpreter);
    code_cache_free(jvm->code_cache);
    methods_free(jvm->methods);
    perf_data_free(&jvm->counters);
    remote_free(&jvm->remote);
    free(*state);
    return 0;
}

static void collect(struct fake *fake)
{
    put(fake, COLLECTIONS, 0, fake->jvm.turnover.collections + 1);
    turnover_poll(&fake->jvm);
}

/* Gives the JVM its performance counters, as far as they tell of classes. */
static void count_classes(struct fake *fake, uint64_t loaded, uint64_t unloaded)
{
    struct entry {
        uint32_t length, name_at, room, type, value_at;
        char name[36];
        uint64_t value;
    };
    const struct {
        uint32_t magic, version, used, overflow, time[2], first_entry, entry_count;
        struct entry entries[2];
    } counters = {
        0xc0c0feca,
        0x201,
        sizeof counters,
        0,
        {0},
        32,
        2,
        {{64, 20, 0, 'J', 56, "java.cls.loadedClasses", loaded},
         {64, 20, 0, 'J', 56, "java.cls.unloadedClasses", unloaded}},
    };
    memcpy(fake->bytes + COUNTERS, &counters, sizeof counters);
    fake->jvm.counters.address = COUNTERS;
}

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
        TEST(a_pool_may_change_hands_without_a_collection),
        TEST(code_in_a_merged_block_does_not_name_earlier_samples),
        TEST(code_that_is_newer_than_the_round_gets_no_older_name),
        TEST(endless_classes_are_forgotten_and_code_keeps_its_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
