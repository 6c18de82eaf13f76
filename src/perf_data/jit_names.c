#include "perf_data/jit_names.h"

#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "record/subject.h"

/* Each goes through all of a file that may be another process's. */
#define SEARCH_LIMIT 200
#define SECONDS_IN_DAY (24 * 60 * 60)
#define DECIMAL 10
#define CUT_OFF_FIX "Let the program end normally, so that it finishes the file."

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
    untimed_code_name_again(subject, mapping->start, mapping->start + mapping->size, time);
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

/* Whether or not its file was found. */
static bool is_binary(const struct image *image)
{
    return image->binary || image->trouble;
}

/* A binary may stand at the same address in every run, and so proves nothing. */
static bool has_proof(const struct jit_file *file, const struct subject *subject)
{
    vector_each (event, &file->events) {
        const struct image *image = image_at(subject, event->address);
        if (image && !is_binary(image) &&
            (!file->is_timed || event->time >= subject->process.exec_time))
            return true;
    }
    return false;
}

static void note_disputes(const struct jit_file *file, struct subject *subject, size_t count)
{
    AUTO_FREE char *cause = text_format(
        "%zu entries of '%s' share their addresses with others, and have no times on perf's clock, "
        "so some of their samples may have no name",
        count, file->path);
    journal_note(subject->journal, cause,
                 "Have the JIT write a jitdump and use `perf record -k mono`, or use "
                 "`jitsight record`.");
}

static void take_timed(struct jit_file *file, struct subject *subject)
{
    vector_each (event, &file->events) {
        if (event->time >= subject->process.exec_time)
            code_timeline_add(subject, event);
        else
            code_release(event->code);
    }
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

static bool try_file(struct jit_names *names, struct jit_file *file, struct subject *subject,
                     const struct perf_header *header, uint64_t time)
{
    if (!has_proof(file, subject))
        return false;
    warn_if_strange(file, subject, header);
    if (file->damage)
        journal_note(subject->journal, file->damage->cause,
                     file->damage->fix ? file->damage->fix : CUT_OFF_FIX);
    size_t disputed = 0;
    if (file->is_timed)
        take_timed(file, subject);
    else
        disputed = untimed_code_take(&names->untimed, file, subject, names->uses_dump, time);
    if (disputed)
        note_disputes(file, subject, disputed);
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
    if (!names->has_new_memory)
        return;
    names->has_new_memory = false;
    if (names->dump_path) {
        read_dump(names, subject, header);
        names->searches = 0;
    }
    if (names->searches == SEARCH_LIMIT)
        return;
    names->searches++;
    names->uses_dump |= try_file(names, &names->dump, subject, header, time);
    if (!names->has_sought_map) {
        AUTO_FREE char *path = text_format("/tmp/perf-%d.map", subject->process.pid);
        names->map = jit_file_read(header, JIT_FILE_MAP, path);
        names->has_sought_map = true;
    }
    try_file(names, &names->map, subject, header, time);
}

void jit_names_free(struct jit_names *names)
{
    untimed_code_free(&names->untimed);
    free(names->dump_path);
    jit_file_free(&names->dump);
    jit_file_free(&names->map);
}
