#include "perf_data/jit_names.h"

#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "record/subject.h"

/* Each goes through all of a file that may be another process's. */
#define SEARCH_LIMIT 200
#define SECONDS_IN_DAY (24 * 60 * 60)
#define DECIMAL 10

static void add_untimed(struct subject *subject, struct code *code, uint64_t time)
{
    struct code_event event = {.kind = CODE_LOADED,
                               .flags = CODE_EVENT_UNTIMED,
                               .time = time,
                               .since = time,
                               .code = code,
                               .address = code->address,
                               .size = code->size};
    code_timeline_add(subject, &event);
}

/* A runtime takes an entry in no executable memory for bytecode, but its mapping may come later. */
static void name_again(struct subject *subject, uint64_t start, uint64_t end, uint64_t time)
{
    for (const struct range *range;
         (range = range_map_next(&subject->process.code, start)) && range->start < end;) {
        const struct code *code = range->value;
        start = range->end;
        if (code->untimed && code->flags & CODE_BYTECODE) {
            add_untimed(subject,
                        code_new(code->address, code->size, code->label, strlen(code->label)),
                        time);
            code_timeline_unload(subject, range->start, range->end, 0);
        }
    }
}

/* Among the mappings that perf lists on attaching, a forked child has its parent's dump too. */
static bool is_own_dump(const struct perf_mapping *mapping, uint64_t time)
{
    const char *rest = text_after(path_basename(mapping->path), "jit-");
    return rest && text_ends_with(rest, ".dump") &&
           (time || strtol(rest, NULL, DECIMAL) == mapping->pid);
}

void jit_names_see_memory(struct jit_names *names, struct subject *subject,
                          const struct perf_mapping *mapping, uint64_t time)
{
    /* "[vsyscall]" and the like. */
    if (text_starts_with(mapping->path, "[v"))
        return;
    names->has_memory = names->has_new_memory = true;
    if (is_own_dump(mapping, time) && !names->uses_dump) {
        free(names->dump_path);
        names->dump_path = text_copy(mapping->path);
    }
    name_again(subject, mapping->start, mapping->start + mapping->size, time);
}

void jit_names_inherit(struct jit_names *child, const struct jit_names *parent)
{
    child->has_memory = child->has_new_memory = parent->has_memory;
}

static const struct image *image_at(const struct subject *subject, uint64_t address)
{
    const struct mapping *mapping = process_locate(&subject->process, address).mapping;
    return mapping ? mapping->image : NULL;
}

/* A binary may stand at the same address in every run, and so proves nothing. */
static size_t find_proof(const struct jit_file *file, const struct subject *subject)
{
    size_t at = 0;
    for (; at < file->events.count; at++) {
        const struct code_event *event = &file->events.items[at];
        const struct image *image = image_at(subject, event->address);
        if (image && !image->binary && !image->trouble &&
            (!file->is_timed || event->time >= subject->process.exec_time))
            break;
    }
    return at;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct code_event *a = left;
    const struct code_event *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(b->size, a->size);
}

/* The end of the entries that overlap from `first` on. `agree` says whether they have one name. */
static size_t find_overlaps(const struct jit_file *file, size_t first, bool *agree)
{
    const struct code_event *events = file->events.items;
    const struct code *code = events[first].code;
    uint64_t end = events[first].address + events[first].size;
    size_t at = first + 1;
    *agree = code != NULL;
    for (; at < file->events.count && events[at].address < end; at++) {
        *agree = *agree && events[at].code && strcmp(events[at].code->label, code->label) == 0;
        end = MAX(end, events[at].address + events[at].size);
    }
    return at;
}

static void note_disputes(const struct jit_file *file, struct subject *subject, size_t count)
{
    AUTO_FREE char *cause = text_format(
        "%zu entries of '%s' share their addresses with others, and are not used: they have no "
        "times on perf's clock",
        count, file->path);
    journal_note(subject->journal, cause,
                 "Have the JIT write a jitdump and use `perf record -k mono`, or use "
                 "`jitsight record`.");
}

static void take_untimed(struct jit_file *file, struct subject *subject, uint64_t time)
{
    /* Code that has moved has no entry at its destination, but still disputes it. */
    vector_each (event, &file->events) {
        event->address = event->code ? event->code->address : event->destination;
        event->size = event->code ? event->code->size : event->size;
    }
    vector_sort(&file->events, compare_addresses);
    size_t disputed = 0;
    for (size_t at = 0, next; at < file->events.count; at = next) {
        bool agree;
        next = find_overlaps(file, at, &agree);
        const struct image *image = image_at(subject, file->events.items[at].address);
        if (image && image->binary)
            continue;
        if (agree)
            add_untimed(subject, code_retain(file->events.items[at].code), time);
        else
            disputed += next - at;
    }
    if (disputed)
        note_disputes(file, subject, disputed);
}

static void take_timed(struct jit_file *file, struct subject *subject)
{
    vector_each (event, &file->events)
        code_timeline_add(subject, event);
    file->events.count = 0;
}

static void warn_if_strange(const struct jit_file *file, struct subject *subject,
                            const struct perf_header *header)
{
    bool is_foreign = !perf_header_is_of_this_host(header);
    int64_t date = header->end_date ? header->end_date : time(NULL);
    if (!is_foreign && imaxabs(file->date - date) < SECONDS_IN_DAY)
        return;
    AUTO_FREE char *cause =
        text_format("JIT code is named from '%s', whose addresses fit, though %s", file->path,
                    is_foreign ? "the recording is of another machine" : "it is of another day");
    warn_user("warning: %s.", cause);
    journal_note(subject->journal, cause, "If it is not that process's own file, move it away.");
}

static bool try_file(struct jit_file *file, struct subject *subject,
                     const struct perf_header *header, uint64_t time)
{
    size_t proof = find_proof(file, subject);
    if (proof == file->events.count)
        return false;
    for (size_t i = 0; i < proof; i++)
        code_release(file->events.items[i].code);
    file->events.count -= proof;
    memmove(file->events.items, file->events.items + proof,
            file->events.count * sizeof *file->events.items);
    warn_if_strange(file, subject, header);
    if (file->damage)
        journal_note(subject->journal, file->damage->cause,
                     "Let the program end normally, so that it finishes the file.");
    if (file->is_timed)
        take_timed(file, subject);
    else
        take_untimed(file, subject, time);
    jit_file_free(file);
    return true;
}

static void read_dump(struct jit_names *names, struct subject *subject,
                      const struct perf_header *header)
{
    AUTO_FREE char *path = names->dump_path;
    names->dump_path = NULL;
    jit_file_free(&names->dump);
    names->dump = jit_file_read(header, JIT_FILE_DUMP, path);
    if (names->dump.path)
        return;
    AUTO_FREE char *cause = text_format("the jitdump '%s' is gone, or cannot be read", path);
    journal_note(subject->journal, cause, "Put it there, or beside the perf.data.");
}

void jit_names_seek(struct jit_names *names, struct subject *subject,
                    const struct perf_header *header, uint64_t time)
{
    if (!names->has_new_memory || names->uses_dump)
        return;
    names->has_new_memory = false;
    if (names->dump_path) {
        read_dump(names, subject, header);
        names->searches = 0;
    }
    if (names->searches == SEARCH_LIMIT)
        return;
    names->searches++;
    names->uses_dump = try_file(&names->dump, subject, header, time);
    if (names->uses_dump)
        return;
    if (!names->has_sought_map) {
        AUTO_FREE char *path = text_format("/tmp/perf-%d.map", subject->process.pid);
        names->map = jit_file_read(header, JIT_FILE_MAP, path);
        names->has_sought_map = true;
    }
    try_file(&names->map, subject, header, time);
}

void jit_names_free(struct jit_names *names)
{
    free(names->dump_path);
    jit_file_free(&names->dump);
    jit_file_free(&names->map);
}
