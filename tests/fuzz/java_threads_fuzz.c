/* HotSpot's threads, and their names in the Java heap: flags, fields, strings and ZGC's moves. */
#include "../unit/runtime/fake_jvm.h"
#include "base/clock.h"
#include "fuzz.h"
#include "runtime/hotspot/threads.h"

#define TID 7
#define OFFSET_MASK 0xffffff

enum {
    STATICS = 0x500,
    FLAGS = 0x600,
    LIST = 0x800,
    THREAD = 0x900,
    OBJECT = 0xa00,
    STRING = 0xa80,
    CHARACTERS = 0xb00,
    COLOURS = 0xc00,
    MOVES = 0xd00,
    CONTROL_BLOCK = 0xe00,
    FIELD_NAMES = 0x2100,
    THREAD_CLASS = 0x3200,
    STRING_CLASS = 0x3300,
    CHARACTERS_CLASS = 0x3400,
    FIRST_FREE_SYMBOL = 5,
};

enum option {
    HAS_FIELD_ARRAYS = 1,
    HAS_ZGC = 2,
    HAS_GENERATIONS = 4,
};

struct scene {
    struct fake *fake;
    uint64_t symbols;
};

static void add_field(struct jvm *jvm, const char *name, uint64_t index)
{
    interner_add_text(&jvm->tables.names, name);
    vector_push(&jvm->tables.entries, word(index));
}

static void add_fields(struct jvm *jvm)
{
    static const struct {
        const char *name;
        uint64_t word;
    } fields[] = {
        {"JVMFlag::flags", STATICS / WORD},
        {"JVMFlag::numFlags", STATICS / WORD + 1},
        {"ThreadsSMRSupport::_java_thread_list", STATICS / WORD + 2},
        {"Threads::_thread_list", STATICS / WORD + 3},
        {"ZGlobalsForVMStructs::_instance_p", STATICS / WORD + 4},
        {"CompressedOops::_shift", STATICS / WORD + 5},
        {"sizeof JVMFlag", 4},
        {"JVMFlag::_name", 0},
        {"JVMFlag::_addr", 1},
        {"JVMFlag::_flags", 2},
        {"ThreadsList::_length", 0},
        {"ThreadsList::_threads", 1},
        {"Thread::_osthread", 0},
        {"JavaThread::_threadObj", 1},
        {"NamedThread::_name", 2},
        {"JavaThread::_next", 3},
        {"OSThread::_thread_id", 4},
        {"InstanceKlass::_constants", 1},
        {"InstanceKlass::_java_fields_count", 2},
        {"InstanceKlass::_fields", 3},
        {"InstanceKlass::_fieldinfo_stream", 4},
        {"Klass::_super", 5},
        {"Array<int>::_length", 0},
        {"Array<u1>::_data", 1},
        {"ZGlobalsForVMStructs::_ZAddressWeakBadMask", 0},
        {"ZGlobalsForVMStructs::_ZAddressOffsetMask", 1},
        {"ZHeap::_page_table", 1},
        {"ZHeap::_forwarding_table", 3},
        {"ZGranuleMapForForwarding::_map", 0},
        {"sizeof ZHeap", 8},
        {"ZForwarding::_virtual", 0},
        {"ZForwarding::_object_alignment_shift", 1},
        {"ZForwarding::_entries", 2},
        {"sizeof ZForwarding", 3},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_field(jvm, fields[i].name, fields[i].word);
}

static uint64_t add_symbol(struct scene *scene, const char *text)
{
    return put_symbol(scene->fake, FIRST_FREE_SYMBOL + scene->symbols++, text);
}

/* Its two fields are its objects' third and fourth words, named from FIELD_NAMES at `first`. */
static void add_class(struct scene *scene, uint64_t class, const char *name, uint8_t first,
                      uint8_t options)
{
    struct fake *fake = scene->fake;
    const uint16_t array[] = {0, first, 0, 0, 16 << 2, 0, 0, first + 1, 0, 0, 24 << 2, 0};
    const uint8_t stream[] = {3, 1, first + 1, 1, 17, 1, 1, first + 2, 1, 25, 1, 1};
    bool is_array = options & HAS_FIELD_ARRAYS;
    uint64_t table = class + SLOT;
    PUT_WORDS(fake, class, add_symbol(scene, name), FIELD_NAMES, 2, table, is_array ? 0 : table);
    put(fake, table, 0, COUNT_OF(array));
    if (is_array)
        memcpy(fake->bytes + table + WORD, array, sizeof array);
    else
        memcpy(fake->bytes + table + WORD, stream, sizeof stream);
}

static void add_thread(struct scene *scene, uint8_t options)
{
    static const char *const names[] = {"name", "eetop", "value", "coder"};
    struct fake *fake = scene->fake;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put(fake, FIELD_NAMES, ENTRIES + i, add_symbol(scene, names[i]));
    add_class(scene, THREAD_CLASS, "java/lang/Thread", 0, options);
    add_class(scene, STRING_CLASS, "java/lang/String", 2, options);
    put(fake, CHARACTERS_CLASS, 0, add_symbol(scene, "[B"));
    PUT_WORDS(fake, LIST, 1, LIST + 2 * WORD, THREAD);
    PUT_WORDS(fake, THREAD, THREAD, THREAD + 5 * WORD, add_symbol(scene, "VM Thread") + WORD, 0,
              TID, OBJECT);
    PUT_WORDS(fake, OBJECT, 1, THREAD_CLASS, STRING, THREAD);
    PUT_WORDS(fake, STRING, 1, STRING_CLASS, CHARACTERS, 1);
    PUT_WORDS(fake, CHARACTERS, 1, CHARACTERS_CLASS, WORD, 0xde00d83d20ac0061);
    PUT_WORDS(fake, CONTROL_BLOCK, CONTROL_BLOCK, 1, CONTROL_BLOCK, THREAD);
}

static void add_flags(struct scene *scene, uint8_t options)
{
    static const char *const names[] = {"UseZGC", "UseCompressedOops", "UseCompactObjectHeaders",
                                        "UseCompressedClassPointers"};
    PUT_WORDS(scene->fake, STATICS, FLAGS, COUNT_OF(names), LIST, THREAD, COLOURS);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t flag = FLAGS + i * 4 * WORD;
        PUT_WORDS(scene->fake, flag, add_symbol(scene, names[i]) + WORD, flag + 3 * WORD, 1,
                  i == 0 && options & HAS_ZGC);
    }
}

/* Every reference may have moved, and none has. With generations, the thread's object is found. */
static void add_moves(struct fake *fake, uint8_t options)
{
    const uint64_t page_table = COLLECTIONS + WORD;
    const uint64_t first_colour = 0x1000;
    PUT_WORDS(fake, page_table, page_table, 1, MOVES, page_table, 1, MOVES);
    PUT_WORDS(fake, COLOURS, COLOURS + 2 * WORD, COLOURS + 3 * WORD, OBJECT | 8 * first_colour,
              OFFSET_MASK);
    PUT_WORDS(fake, MOVES, MOVES + WORD, OBJECT, 3, 2, 2, 2);
    if (!(options & HAS_GENERATIONS))
        return;
    add_field(&fake->jvm, "ZGlobalsForVMStructs::_ZPointerLoadGoodMask", 0);
    put(fake, THREAD, 5, OBJECT * 2 * first_colour | first_colour);
}

static void identify(struct threads *threads, pid_t tid)
{
    struct thread_identity identity;
    if (threads_identify(threads, &(struct thread_query){tid, clock_now(), CONTROL_BLOCK},
                         &identity))
        fuzz_use_text(identity.name);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    uint8_t options = cursor_u8(&in);
    void *state;
    open_fake(&state);
    struct scene scene = {.fake = state};
    struct jvm *jvm = &scene.fake->jvm;
    add_fields(jvm);
    add_flags(&scene, options);
    add_thread(&scene, options);
    add_moves(scene.fake, options);
    fuzz_damage(scene.fake->bytes, SEGMENT_MAP, 0, in);
    struct threads *threads = threads_new(jvm);
    identify(threads, TID);
    identify(threads, TID + 1);
    threads_free(threads);
    vm_tables_free(&jvm->tables);
    close_fake(&state);
    return 0;
}
