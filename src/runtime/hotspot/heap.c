#include "runtime/hotspot/heap.h"

#include "runtime/hotspot/classes.h"
#include "runtime/hotspot/flag_table.h"
#include "runtime/hotspot/java_text.h"

#define CHARACTER_LIMIT 500
#define MARK_BYTES 8
#define COMPACT_CLASS_SHIFT 42

/* Before this JDK, an array's elements start at a whole word. */
#define FIRST_WITH_PACKED_ARRAYS 23

static struct compression read_compression(struct jvm *jvm, bool is_on, const char *base,
                                           const char *shift)
{
    return (struct compression){is_on, jvm_read_named(jvm, 0, base),
                                jvm_read_named(jvm, 0, shift) % 32};
}

void heap_init(struct heap *heap, struct jvm *jvm, struct remote *remote)
{
    /* The JVM's own cache may be older than the heap. */
    remote_begin_round(&jvm->remote);
    bool is_compact = flag_table_is_on(jvm, "UseCompactObjectHeaders");
    *heap = (struct heap){.jvm = jvm, .remote = remote, .has_compact_headers = is_compact};
    heap->address = jvm_read(jvm, 0, jvm->layout.collected_heap);
    heap->is_pausing = vm_tables_field(
        &jvm->tables, "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active");
    heap->references = read_compression(
        jvm, flag_table_is_on(jvm, "UseCompressedOops"),
        "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base",
        "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift");
    heap->classes = read_compression(
        jvm, is_compact || flag_table_is_on(jvm, "UseCompressedClassPointers"),
        "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|"
        "Universe::_narrow_klass._base",
        "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|"
        "Universe::_narrow_klass._shift");
    heap->has_colours = flag_table_is_on(jvm, "UseZGC");
    if (heap->has_colours)
        colours_init(&heap->colours, jvm);
}

uint64_t heap_stretch(struct heap *heap)
{
    if (vm_field_read(heap->remote, heap->address, heap->is_pausing))
        return 0;
    return 1 + vm_field_read(heap->remote, heap->address, heap->jvm->layout.total_collections);
}

static uint64_t expand(const struct compression *compression, uint64_t narrow)
{
    return narrow ? compression->base + (narrow << compression->shift) : 0;
}

uint64_t heap_root(struct heap *heap, uint64_t slot)
{
    uint64_t reference = remote_pointer(heap->remote, slot);
    return heap->has_colours ? colours_resolve(&heap->colours, heap->remote, reference) : reference;
}

uint64_t heap_field(struct heap *heap, uint64_t object, uint32_t offset)
{
    if (!heap->references.is_on)
        return heap_root(heap, object + offset);
    return expand(&heap->references,
                  remote_number(heap->remote, object + offset, sizeof(uint32_t)));
}

static size_t class_bytes(const struct heap *heap)
{
    if (heap->has_compact_headers)
        return 0;
    return heap->classes.is_on ? sizeof(uint32_t) : sizeof(uint64_t);
}

uint64_t heap_class(struct heap *heap, uint64_t object)
{
    uint64_t class = heap->has_compact_headers
                         ? remote_pointer(heap->remote, object) >> COMPACT_CLASS_SHIFT
                         : remote_number(heap->remote, object + MARK_BYTES, class_bytes(heap));
    return heap->classes.is_on ? expand(&heap->classes, class) : class;
}

static bool is_string(struct heap *heap, uint64_t object)
{
    uint64_t class = heap_class(heap, object);
    if (!heap->string_value && class_is_named(heap->jvm, class, "java/lang/String")) {
        heap->string_class = class;
        heap->string_value = class_field_offset(heap->jvm, class, "value");
        heap->string_coder = class_field_offset(heap->jvm, class, "coder");
    }
    return heap->string_value && class == heap->string_class;
}

static bool is_characters(struct heap *heap, uint64_t object)
{
    uint64_t class = heap_class(heap, object);
    if (!heap->characters_class &&
        class_is_named(heap->jvm, class, heap->string_coder ? "[B" : "[C"))
        heap->characters_class = class;
    return class && class == heap->characters_class;
}

uint64_t heap_characters(struct heap *heap, uint64_t object)
{
    if (!is_string(heap, object))
        return 0;
    uint64_t array = heap_field(heap, object, heap->string_value);
    return is_characters(heap, array) ? array : 0;
}

bool heap_string(struct heap *heap, uint64_t object, uint64_t array, struct buffer *out)
{
    size_t length_at = MARK_BYTES + class_bytes(heap);
    size_t elements_at = length_at + sizeof(uint32_t);
    if (heap->jvm->layout.version < FIRST_WITH_PACKED_ARRAYS)
        elements_at += elements_at % sizeof(uint64_t);

    /* JDK 8 has no coder: it keeps UTF-16, in an array of char. */
    uint64_t count = remote_number(heap->remote, array + length_at, sizeof(uint32_t));
    bool is_wide =
        !heap->string_coder || remote_number(heap->remote, object + heap->string_coder, 1);
    size_t unit_size = is_wide ? sizeof(uint16_t) : 1;
    count = MIN(heap->string_coder ? count / unit_size : count, CHARACTER_LIMIT);
    uint8_t bytes[CHARACTER_LIMIT * sizeof(uint16_t)];
    if (!remote_read(heap->remote, array + elements_at, bytes, count * unit_size))
        return false;
    java_text_add_units(out, bytes, count, unit_size);
    return true;
}
