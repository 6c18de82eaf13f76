#include "runtime/erlang/modules.h"

#include <xxhash.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"

#define LAST_ACTION_OFFSET 4
#define ACTION_REMOVAL 2
#define FIRST_ENTRY_OFFSET 16
/* After a life so brief, others may come and go unseen in that place for a while. */
#define BRIEF_LIFE (150 * MILLISECOND)
#define DISTRUST SECOND
#define MODULE_LIMIT 100000
#define ENTRY_LIMIT (64 * MIB)
#define HELD_LIMIT (256 * MIB)

struct list_entry {
    uint64_t next;
    uint64_t previous;
    uint64_t address;
    uint64_t size;
};

struct known_module {
    uint64_t hash;
    uint64_t entry;          /* 0 once it has been purged */
    uint64_t restless_until; /* if it goes before then, its successor is distrusted */
};

struct module {
    uint64_t entry;
    uint64_t start;
    uint64_t end;
    uint64_t hash;
    struct buffer bytes;
};

static bool read_module(struct memory *memory, const struct list_entry *entry,
                        struct module *module)
{
    *module = (struct module){0};
    if (entry->size > ENTRY_LIMIT || !entry->size)
        return false;
    struct buffer *bytes = &module->bytes;
    bytes->size =
        memory->read(memory, entry->address, buffer_room(bytes, entry->size), entry->size);
    struct range bounds = erlang_module_bounds(cursor_over(bytes->bytes, bytes->size));
    module->start = bounds.start;
    module->end = bounds.end;
    module->hash = XXH64(bytes->bytes, bytes->size, entry->address);
    if (bytes->size != entry->size)
        buffer_free(bytes);
    return bytes->size;
}

static const struct known_module *find_overlap(const struct erlang_modules *modules,
                                               const struct module *module)
{
    const struct range *range = range_map_next(&modules->known, module->start);
    return range && range->start < module->end ? range->value : NULL;
}

/* Since the last check, another module may have come and gone in any part of its memory. */
static void retire(const struct erlang_modules *modules, const struct range *range, uint64_t now,
                   const struct code_sink *sink)
{
    struct known_module *known = range->value;
    if (!known->entry)
        return;
    known->entry = 0;
    known->restless_until = now < known->restless_until ? now + DISTRUST : 0;
    sink->take(sink->context, &(struct code_event){.kind = CODE_UNLOADED,
                                                   .time = modules->checked_at,
                                                   .address = range->start,
                                                   .size = range->end - range->start});
}

struct postponer {
    const struct code_sink *sink;
    uint64_t named_from;
};

static void postpone_name(void *context, const struct code_event *event)
{
    const struct postponer *postponer = context;
    event->code->named_from = postponer->named_from;
    postponer->sink->take(postponer->sink->context, event);
}

static void pass_on(struct erlang_modules *modules, const struct module *module, uint64_t now,
                    const struct code_sink *sink)
{
    struct postponer postponer = {sink, 0};
    for (struct range old; range_map_take(&modules->known, module->start, module->end, &old);) {
        retire(modules, &old, now, sink);
        AUTO_FREE struct known_module *known = old.value;
        uint64_t trusted_from = MAX(now, known->restless_until);
        postponer.named_from = MAX(postponer.named_from, trusted_from);
    }
    struct code_event event = {
        .kind = CODE_LOADED, .flags = CODE_EVENT_UNTIMED, .time = now, .since = modules->read_at};
    if (!erlang_module_parse(cursor_over(module->bytes.bytes, module->bytes.size), event,
                             &(struct code_sink){postpone_name, &postponer}))
        return;
    uint64_t settled_at = modules->read_at + BRIEF_LIFE;
    struct known_module known = {module->hash, module->entry,
                                 MAX(settled_at, postponer.named_from)};
    range_map_insert(&modules->known,
                     (struct range){module->start, module->end, bytes_copy(&known, sizeof known)});
}

/* Follows `entry` to the next. One that is freed meanwhile leads to one that does not point back.
 */
static bool read_next(struct memory *memory, uint64_t *address, struct list_entry *entry)
{
    uint64_t previous = *address;
    *address = entry->next;
    return memory_read(memory, *address, entry, sizeof *entry) &&
           (!previous || entry->previous == previous);
}

/* Later releases take a purged module's entry out of the list, and may use its memory again. */
static bool retire_unlisted(struct erlang_modules *modules, struct memory *memory,
                            const struct map *fresh_entries, uint64_t now,
                            const struct code_sink *sink)
{
    struct list_entry entry = {0};
    if (!memory_read(memory, modules->descriptor + FIRST_ENTRY_OFFSET, &entry.next,
                     sizeof entry.next))
        return false;
    CLEANUP(map_free) struct map listed = {0};
    for (uint64_t count = 0, address = 0; entry.next; count++) {
        if (count == MODULE_LIMIT || !read_next(memory, &address, &entry))
            return false;
        map_put(&listed, address, 1);
    }
    range_map_each (range, &modules->known) {
        uint64_t address = ((const struct known_module *)range->value)->entry;
        if (address && (!map_get(&listed, address) || map_get(fresh_entries, address)))
            retire(modules, range, now, sink);
    }
    return true;
}

/* OTP 25 keeps the entries of purged modules, so the newer of two at one address must win. */
void erlang_modules_read(struct erlang_modules *modules, struct memory *memory, uint64_t now,
                         bool is_thorough, const struct code_sink *sink)
{
    VECTOR(struct module) fresh = {0};
    struct list_entry entry = {0};
    bool has_met_known = false;
    size_t held = 0;
    memory_read(memory, modules->descriptor + FIRST_ENTRY_OFFSET, &entry.next, sizeof entry.next);
    CLEANUP(map_free) struct map fresh_entries = {0};
    for (uint64_t count = 0, address = 0;
         entry.next && count < MODULE_LIMIT && held < HELD_LIMIT && (is_thorough || !has_met_known);
         count++) {
        struct module module;
        if (!read_next(memory, &address, &entry) || !read_module(memory, &entry, &module))
            break;
        module.entry = address;
        const struct known_module *overlap = find_overlap(modules, &module);
        bool is_there = overlap && overlap->entry;
        has_met_known |= is_there && overlap->hash == module.hash;
        if ((is_there && has_met_known) || module.end <= module.start) {
            buffer_free(&module.bytes);
        } else {
            held += module.bytes.size;
            vector_push(&fresh, module);
            map_put(&fresh_entries, address, 1);
        }
    }
    uint32_t action = 0;
    memory_read(memory, modules->descriptor + LAST_ACTION_OFFSET, &action, sizeof action);
    bool may_have_purged =
        fresh.count || action == ACTION_REMOVAL || modules->checked_at != modules->read_at;
    bool is_checked =
        !may_have_purged || retire_unlisted(modules, memory, &fresh_entries, now, sink);
    for (size_t i = fresh.count; i--;) {
        pass_on(modules, &fresh.items[i], now, sink);
        buffer_free(&fresh.items[i].bytes);
    }
    vector_free(&fresh);
    modules->read_at = now;
    if (is_checked)
        modules->checked_at = now;
}

void erlang_modules_free(struct erlang_modules *modules)
{
    range_map_each (range, &modules->known)
        free(range->value);
    range_map_free(&modules->known);
}
