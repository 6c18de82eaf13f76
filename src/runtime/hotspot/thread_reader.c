#include "runtime/hotspot/thread_reader.h"

#include <string.h>

#include "base/file.h"
#include "runtime/hotspot/classes.h"

#define THREAD_LIMIT 100000
#define NATIVE_NAME_BYTES 80

/* From a sample of one of the JVM's own threads to the top of its stack. */
#define STACK_WORDS (32 * KIB / sizeof(uint64_t))
#define CONTROL_BLOCK_WORDS 288

/* The objects that lead from a JavaThread to its name. */
struct name_path {
    uint64_t thread;
    uint64_t string;
    uint64_t characters;
};

void thread_reader_init(struct thread_reader *reader, struct jvm *jvm)
{
    const struct vm_tables *tables = &jvm->tables;
    *reader = (struct thread_reader){
        .jvm = jvm,
        .first = vm_tables_field(tables, "Threads::_thread_list"),
        .next = vm_tables_field(tables, "JavaThread::_next"),
        .list = vm_tables_field(tables, "ThreadsSMRSupport::_java_thread_list"),
        .list_length = vm_tables_field(tables, "ThreadsList::_length"),
        .list_threads = vm_tables_field(tables, "ThreadsList::_threads"),
        .os_thread = vm_tables_field(tables, "Thread::_osthread|JavaThread::_osthread"),
        .os_id = vm_tables_field(tables, "OSThread::_thread_id"),
        .object = vm_tables_field(tables, "JavaThread::_threadObj"),
        .native_name = vm_tables_field(tables, "NamedThread::_name"),
        .object_is_handle = jvm->layout.version >= 16,
    };
    remote_init(&reader->remote, &jvm->host->process->memory);
}

struct thread_list thread_reader_list(struct thread_reader *reader)
{
    struct remote *remote = &reader->remote;
    remote_begin_round(remote);
    uint64_t list = vm_field_read(remote, 0, reader->list);
    if (!list)
        return (struct thread_list){.next = vm_field_read(remote, 0, reader->first),
                                    .left = THREAD_LIMIT};
    uint64_t length = vm_field_read(remote, list, reader->list_length);
    return (struct thread_list){.array = remote_pointer(remote, list + reader->list_threads.offset),
                                .left = MIN(length, THREAD_LIMIT)};
}

uint64_t thread_reader_next(struct thread_reader *reader, struct thread_list *list)
{
    if (!list->left)
        return 0;
    list->left--;
    if (list->array)
        return remote_pointer(&reader->remote, list->array + list->left * sizeof(uint64_t));
    uint64_t thread = list->next;
    list->next = thread ? vm_field_read(&reader->remote, thread, reader->next) : 0;
    return thread;
}

uint32_t thread_reader_tid(struct thread_reader *reader, uint64_t thread)
{
    uint64_t os_thread = vm_field_read(&reader->remote, thread, reader->os_thread);
    return os_thread ? vm_field_read(&reader->remote, os_thread, reader->os_id) : 0;
}

static bool find_fields(struct thread_reader *reader, uint64_t object)
{
    if (reader->name_offset && reader->owner_offset)
        return true;
    struct jvm *jvm = reader->jvm;
    uint64_t class = class_ancestor(jvm, heap_class(&reader->heap, object), "java/lang/Thread");
    if (!class)
        return false;
    reader->name_offset = class_field_offset(jvm, class, "name");
    reader->owner_offset = class_field_offset(jvm, class, "eetop");
    return reader->name_offset && reader->owner_offset;
}

/* Begins a round. Returns where the JavaThread refers to its Thread object, or 0. */
static uint64_t find_root(struct thread_reader *reader, uint64_t thread, uint32_t tid)
{
    struct remote *remote = &reader->remote;
    remote_begin_round(remote);
    if (!reader->object.present || thread_reader_tid(reader, thread) != tid)
        return 0;
    uint64_t slot = thread + reader->object.offset;
    if (reader->object_is_handle)
        slot = remote_pointer(remote, slot);
    if (!remote_pointer(remote, slot))
        return 0;
    if (!reader->heap.jvm)
        heap_init(&reader->heap, reader->jvm, remote);
    return slot;
}

static bool find_path(struct thread_reader *reader, uint64_t thread, uint32_t tid,
                      struct name_path *path)
{
    struct heap *heap = &reader->heap;
    uint64_t root = find_root(reader, thread, tid);
    if (!root)
        return false;
    path->thread = heap_root(heap, root);
    /* A Thread object points back at its JavaThread, as nothing that took its place would. */
    if (!find_fields(reader, path->thread) ||
        remote_pointer(&reader->remote, path->thread + reader->owner_offset) != thread)
        return false;
    path->string = heap_field(heap, path->thread, reader->name_offset);
    path->characters = heap_characters(heap, path->string);
    return path->characters != 0;
}

static bool read_name(struct thread_reader *reader, uint64_t thread, uint32_t tid,
                      struct name_path *path, struct buffer *name)
{
    name->size = 0;
    return find_path(reader, thread, tid, path) &&
           heap_string(&reader->heap, path->string, path->characters, name);
}

bool thread_reader_has_name(struct thread_reader *reader, uint64_t thread, uint32_t tid,
                            const char *name)
{
    struct name_path path;
    CLEANUP(buffer_free) struct buffer found = {0};
    return read_name(reader, thread, tid, &path, &found) && strcmp(buffer_text(&found), name) == 0;
}

static uint64_t present_stretch(struct thread_reader *reader)
{
    remote_begin_round(&reader->remote);
    return heap_stretch(&reader->heap);
}

/*
 * A collector that runs beside the program gives an object's place to another only once it can
 * lead us to the new one. So what is still found in the same place was there while it was read.
 */
bool thread_reader_java_name(struct thread_reader *reader, uint64_t thread, uint32_t tid,
                             struct buffer *name)
{
    if (!reader->heap.jvm && !find_root(reader, thread, tid))
        return false;
    struct name_path before;
    struct name_path after;
    uint64_t stretch = present_stretch(reader);
    return stretch && read_name(reader, thread, tid, &before, name) &&
           find_path(reader, thread, tid, &after) && memcmp(&before, &after, sizeof after) == 0 &&
           present_stretch(reader) == stretch;
}

/*
 * The C library keeps a thread's control block above its stack. The block starts with its own
 * address, and somewhere holds the argument with which the thread was started.
 */
static uint64_t find_by_stack(struct thread_reader *reader, uint64_t stack_pointer, uint32_t tid)
{
    struct memory *memory = reader->remote.memory;
    uint64_t start = stack_pointer - stack_pointer % sizeof(uint64_t);
    AUTO_FREE uint64_t *words = allocate(STACK_WORDS * sizeof *words);
    size_t count = memory->read(memory, start, words, STACK_WORDS * sizeof *words) / sizeof *words;
    size_t block = 0;
    while (block + 2 < count &&
           (words[block] != start + block * sizeof *words || words[block + 2] != words[block]))
        block++;
    for (size_t i = block; i < MIN(count, block + CONTROL_BLOCK_WORDS); i++) {
        if (words[i] && words[i] % sizeof *words == 0 && thread_reader_tid(reader, words[i]) == tid)
            return words[i];
    }
    return 0;
}

bool thread_reader_native_name(struct thread_reader *reader, const struct thread_query *query,
                               struct buffer *name)
{
    struct remote *remote = &reader->remote;
    char text[NATIVE_NAME_BYTES];
    remote_begin_round(remote);
    uint64_t thread = find_by_stack(reader, query->stack_pointer, query->tid);
    if (!thread ||
        !remote_text(remote, vm_field_read(remote, thread, reader->native_name), text, sizeof text))
        return false;
    name->size = 0;
    buffer_add_text(name, text);
    return true;
}

void thread_reader_free(struct thread_reader *reader)
{
    remote_free(&reader->remote);
}
