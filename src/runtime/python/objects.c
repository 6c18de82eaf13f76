#include "runtime/python/objects.h"

#include "base/file.h"
#include "runtime/python/pages.h"

/* Most strings and line tables come whole with so much, and need no second read. */
#define GUESSED_SIZE 384
#define STRING_LIMIT (16 * KIB)
#define BYTES_LIMIT (256 * KIB)
#define CONTENTS_LIMIT (2 * MIB)

#define STRING_KIND_MASK 7
#define STRING_COMPACT 8
#define STRING_ASCII 16

void objects_begin(struct objects *objects)
{
    vector_each (object, &objects->all)
        map_remove(&objects->by_address, object->address);
    objects->all.count = objects->copies.size = objects->fetched = 0;
}

size_t objects_want(struct objects *objects, uint64_t address, enum object_kind kind)
{
    size_t number = map_get(&objects->by_address, address);
    if (number)
        return number - 1;
    vector_push(&objects->all, (struct object){.address = address, .kind = kind});
    map_put(&objects->by_address, address, objects->all.count);
    return objects->all.count - 1;
}

/* The next page may not be there, so a guess ends with this one. */
static size_t first_read_size(const struct layout *layout, const struct object *object)
{
    if (object->kind == OBJECT_CODE)
        return layout->code_bytecode;
    size_t head = object->kind == OBJECT_STRING ? layout->string_ascii_data : layout->bytes_data;
    return MAX(head, MIN(GUESSED_SIZE, PAGES_SIZE - object->address % PAGES_SIZE));
}

struct batch {
    struct objects *objects;
    struct memory *memory;
    size_t count;
    struct object *members[MEMORY_PIECE_LIMIT];
    uint64_t addresses[MEMORY_PIECE_LIMIT];
};

static void batch_flush(struct batch *batch)
{
    struct memory *memory = batch->memory;
    struct memory_piece pieces[MEMORY_PIECE_LIMIT];
    for (size_t i = 0; i < batch->count; i++) {
        uint8_t *bytes = batch->objects->copies.bytes + batch->members[i]->start;
        pieces[i] = (struct memory_piece){batch->addresses[i], bytes, batch->members[i]->size};
    }
    size_t whole = memory->gather ? memory->gather(memory, pieces, batch->count) : 0;
    for (size_t i = 0; i < batch->count; i++)
        batch->members[i]->is_read =
            i < whole || memory_read(memory, pieces[i].address, pieces[i].bytes, pieces[i].size);
    batch->count = 0;
}

/* The room is cleared up to `room`, so that no field of a head can lie outside it. */
static void batch_add(struct batch *batch, struct object *object, uint64_t address, size_t room)
{
    struct buffer *copies = &batch->objects->copies;
    memset(buffer_room(copies, room), 0, room);
    object->start = copies->size;
    copies->size += room;
    batch->members[batch->count] = object;
    batch->addresses[batch->count++] = address;
    if (batch->count == MEMORY_PIECE_LIMIT)
        batch_flush(batch);
}

/* By its name, since a program that embeds CPython may have a copy of the exported object. */
static bool has_its_type(struct objects *objects, struct memory *memory, enum object_kind kind,
                         uint64_t type)
{
    static const char names[OBJECT_KINDS][sizeof "bytes"] = {"code", "str", "bytes"};
    if (objects->types[kind])
        return type == objects->types[kind];
    char name[sizeof *names];
    size_t size = strlen(names[kind]) + 1;
    uint64_t address;
    if (!memory_read(memory, type + objects->layout->type_name, &address, sizeof address) ||
        !memory_read(memory, address, name, size) || memcmp(name, names[kind], size) != 0)
        return false;
    objects->types[kind] = type;
    return true;
}

/* Where in the object its characters start; 0 if they are elsewhere, as in a subclass's. */
static size_t find_characters(const struct layout *layout, const uint8_t *head, unsigned *item_size)
{
    uint32_t state = (uint32_t)word_at(head, layout->string_state) >> layout->string_kind_shift;
    *item_size = state & STRING_KIND_MASK;
    if (!(state & STRING_COMPACT) || (*item_size != 1 && *item_size != 2 && *item_size != 4))
        return 0;
    return state & STRING_ASCII ? layout->string_ascii_data : layout->string_other_data;
}

/* From the head of a string or a bytes object to its contents, which may need another read. */
static bool narrow_to_contents(struct batch *batch, struct object *object, size_t *contents_left)
{
    const struct layout *layout = batch->objects->layout;
    const uint8_t *head = batch->objects->copies.bytes + object->start;
    bool is_string = object->kind == OBJECT_STRING;
    object->item_size = 1;
    size_t data =
        is_string ? find_characters(layout, head, &object->item_size) : layout->bytes_data;
    uint64_t count = word_at(head, layout->object_size);
    if (!data || count > (is_string ? STRING_LIMIT : BYTES_LIMIT) ||
        count * object->item_size > *contents_left)
        return false;
    size_t read_size = object->size;
    object->size = count * object->item_size;
    *contents_left -= object->size;
    if (data + object->size <= read_size)
        object->start += data;
    else
        batch_add(batch, object, object->address + data, object->size + 1);
    return true;
}

void objects_fetch(struct objects *objects, struct memory *memory)
{
    struct batch batch = {.objects = objects, .memory = memory};
    for (size_t i = objects->fetched; i < objects->all.count; i++) {
        struct object *object = &objects->all.items[i];
        object->size = first_read_size(objects->layout, object);
        batch_add(&batch, object, object->address, MAX(object->size, LAYOUT_OBJECT_LIMIT));
    }
    batch_flush(&batch);
    size_t contents_left = CONTENTS_LIMIT;
    for (; objects->fetched < objects->all.count; objects->fetched++) {
        struct object *object = &objects->all.items[objects->fetched];
        uint64_t type =
            word_at(objects->copies.bytes + object->start, objects->layout->object_type);
        if (!object->is_read || !has_its_type(objects, memory, object->kind, type) ||
            (object->kind != OBJECT_CODE && !narrow_to_contents(&batch, object, &contents_left)))
            object->is_read = false;
    }
    batch_flush(&batch);
}

const uint8_t *objects_bytes(const struct objects *objects, size_t index, enum object_kind kind)
{
    const struct object *object = &objects->all.items[index];
    return object->is_read && object->kind == kind ? objects->copies.bytes + object->start : NULL;
}

void objects_free(struct objects *objects)
{
    vector_free(&objects->all);
    map_free(&objects->by_address);
    buffer_free(&objects->copies);
}
