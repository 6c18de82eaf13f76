#include "target/jit_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "jit/jitdump.h"
#include "jit/perf_map.h"
#include "target/code_gate.h"
#include "target/followed_file.h"
#include "target/tsc_clock.h"

#define PIECE_BYTES (64 * KIB)
#define POLL_LIMIT (2 * MIB)
#define FINISH_LIMIT (512 * MIB)
#define STAMP_TOLERANCE MILLISECOND

/* What the map and the dump have in common. */
struct source {
    struct followed_file file;
    struct code_gate gate;
    uint64_t read_whole_at; /* the last poll that reached the end */
};

struct jit_files {
    const struct process *process;
    const struct code_sink *sink; /* during a poll */
    uint64_t now;
    bool finished;

    struct source map;
    struct perf_map_reader map_reader;
    struct map snapshots; /* by the hash of a line, the last snapshot that had it */
    uint64_t snapshot;    /* how often the map has been written from its start */

    struct source dump;
    struct jitdump_reader dump_reader;
    struct tsc_clock tsc;
    bool dump_is_mapped;
    bool dump_names_code;
    uint64_t odd_stamps;

    VECTOR(struct error *) troubles;
};

struct jit_files *jit_files_new(const struct process *process)
{
    struct jit_files *files = allocate_zeroed(1, sizeof *files);
    files->process = process;
    files->map.file = followed_file_at(text_format("/tmp/perf-%d.map", process->inner_pid));
    files->dump.file = followed_file_at(text_format("/tmp/jit-%d.dump", process->inner_pid));
    files->map.read_whole_at = files->dump.read_whole_at = process->exec_time;
    files->snapshot = 1;
    return files;
}

/* With "-PID", and then a dot or a dash. */
static bool starts_with_pid(const struct process *process, const char *text)
{
    char pid[16];
    snprintf(pid, sizeof pid, "-%d", process->inner_pid);
    const char *rest = text_after(text, pid);
    return rest && (*rest == '.' || *rest == '-');
}

/*
 * "jit-PID.dump", "jit-PID-ANYTHING.dump", or Bun's "jit-TID-PID-ANYTHING". A forked child has its
 * parent's mapped too.
 */
static bool is_own_dump(const struct process *process, const char *path)
{
    const char *ids = text_after(path_basename(path), "jit");
    if (!ids || *ids != '-')
        return false;
    return (starts_with_pid(process, ids) && text_ends_with(ids, ".dump")) ||
           starts_with_pid(process, ids + 1 + strspn(ids + 1, "0123456789"));
}

void jit_files_saw_mapping(struct jit_files *files, const char *path)
{
    code_gate_saw_mapping(&files->map.gate);
    code_gate_saw_mapping(&files->dump.gate);
    if (files->dump_is_mapped || *path != '/' || !is_own_dump(files->process, path))
        return;
    files->dump_is_mapped = true;
    if (strcmp(path, files->dump.file.path) == 0)
        return;
    followed_file_free(&files->dump.file);
    code_gate_free(&files->dump.gate);
    jitdump_reader_free(&files->dump_reader);
    files->dump.file = followed_file_at(text_copy(path));
}

bool jit_files_await_mapping(const struct jit_files *files)
{
    return files->map.gate.held.count || files->dump.gate.held.count;
}

static void pass_on(struct jit_files *files, struct source *source, const struct code_event *event)
{
    if (source->gate.is_open)
        files->sink->take(files->sink->context, event);
    else
        code_gate_hold(&source->gate, event);
}

static void take_from_map(void *context, const struct code_event *event)
{
    struct jit_files *files = context;
    struct code *code = event->code;
    uint64_t hash = XXH64(code->label, strlen(code->label), code->address + code->size);
    uint64_t seen_in = map_get(&files->snapshots, hash);
    map_put(&files->snapshots, hash, files->snapshot);
    if (files->dump_names_code || (seen_in && seen_in != files->snapshot))
        code->flags &= ~CODE_COUNTED;
    pass_on(files, &files->map, event);
}

static uint64_t time_of_stamp(struct jit_files *files, uint64_t stamp)
{
    if (!files->dump_reader.uses_tsc)
        return stamp;
    if (files->tsc.last.time < files->now)
        tsc_clock_calibrate(&files->tsc);
    return tsc_clock_time(&files->tsc, stamp);
}

static void take_from_dump(void *context, const struct code_event *stamped)
{
    struct jit_files *files = context;
    struct code_event event = *stamped;
    event.time = time_of_stamp(files, stamped->time);
    if (event.time + STAMP_TOLERANCE < files->process->exec_time ||
        event.time > clock_now() + STAMP_TOLERANCE) {
        /* An earlier program's, unless the file is surely ours: then its clock is unknown. */
        if (!files->dump.file.is_fresh && !files->dump_is_mapped) {
            code_release(event.code);
            return;
        }
        files->odd_stamps++;
        event.flags |= CODE_EVENT_UNTIMED;
        event.time = files->now;
        event.since = files->dump.read_whole_at;
    }
    files->dump_names_code = true;
    if (files->dump_is_mapped && !files->dump.gate.held.count)
        files->dump.gate.is_open = true;
    pass_on(files, &files->dump, &event);
}

static void feed_map(struct jit_files *files, const void *bytes, size_t size)
{
    files->map_reader.time = files->now;
    files->map_reader.since = files->map.read_whole_at;
    files->map_reader.reloads_shortened = true;
    perf_map_feed(&files->map_reader, bytes, size, &(struct code_sink){take_from_map, files});
}

static void feed_dump(struct jit_files *files, const void *bytes, size_t size)
{
    jitdump_feed(&files->dump_reader, bytes, size, &(struct code_sink){take_from_dump, files});
}

static bool has_more(const struct source *source)
{
    return source->file.descriptor >= 0 && source->file.offset < source->file.size;
}

static void read_source(struct jit_files *files, struct source *source, size_t limit,
                        void (*feed)(struct jit_files *, const void *, size_t))
{
    uint8_t piece[PIECE_BYTES];
    size_t total = 0;
    size_t size;
    do {
        size = followed_file_read(&source->file, piece, sizeof piece);
        feed(files, piece, size);
        code_gate_try(&source->gate, files->process, source->file.is_fresh, files->sink);
        total += size;
    } while (size && total < limit);
    if (!has_more(source))
        source->read_whole_at = files->now;
}

static void read_files(struct jit_files *files, uint64_t now, size_t limit,
                       const struct code_sink *sink)
{
    files->sink = sink;
    files->now = now;
    /* The map is measured first, so that the dump has all that the map has. */
    if (followed_file_check(&files->map.file, files->process) == FOLLOWED_STARTS_AGAIN) {
        perf_map_reader_free(&files->map_reader);
        code_gate_free(&files->map.gate);
        files->snapshot++;
    }
    if (followed_file_check(&files->dump.file, files->process) == FOLLOWED_STARTS_AGAIN) {
        jitdump_reader_free(&files->dump_reader);
        code_gate_free(&files->dump.gate);
        files->dump_is_mapped = false; /* the writer may be the next program of this pid */
    }
    if (files->dump_reader.failure)
        files->dump.file.size = files->dump.file.offset;
    read_source(files, &files->dump, limit, feed_dump);
    read_source(files, &files->map, limit, feed_map);
    files->sink = NULL;
}

void jit_files_poll(struct jit_files *files, uint64_t now, const struct code_sink *sink)
{
    read_files(files, now, POLL_LIMIT, sink);
}

void jit_files_finish(struct jit_files *files, uint64_t now, const struct code_sink *sink)
{
    read_files(files, now, FINISH_LIMIT, sink);
    files->finished = true;
}

#define TROUBLE(files, fix, ...) \
    vector_push(&(files)->troubles, error_with_fix(error_new(__VA_ARGS__), "%s", fix))

static const char writer_fix[] = "Code that only they name is unknown. Tell the JIT's makers.";
static const char cut_off_fix[] = "Let the program end normally, so that it finishes the file.";

static void list_source_troubles(struct jit_files *files, const struct source *source)
{
    const struct followed_file *file = &source->file;
    if (file->refusal)
        TROUBLE(files, file->refusal->fix, "%s", file->refusal->cause);
    if (source->gate.is_open && file->is_inherited && !file->is_fresh && file->is_older_than_pid)
        TROUBLE(files, "Delete such files before a run, above all if addresses are not randomised.",
                "'%s' was begun by an earlier process, and is used from its first entry that lies "
                "in this one's JIT memory",
                file->path);
    if (files->finished && has_more(source) && !files->dump_reader.failure)
        TROUBLE(files, "Record for longer, so that there is time to read it.",
                "the last %" PRIu64 " bytes of '%s' were not read: the limit is %zu MiB after the "
                "recording's end",
                file->size - file->offset, file->path, FINISH_LIMIT / MIB);
}

static void list_map_troubles(struct jit_files *files)
{
    const struct perf_map_reader *reader = &files->map_reader;
    const char *path = files->map.file.path;
    if (reader->bad_lines)
        TROUBLE(files, writer_fix,
                "skipped %" PRIu64 " bad line%s of '%s', the first at line %" PRIu64,
                reader->bad_lines, reader->bad_lines == 1 ? "" : "s", path, reader->first_bad_line);
    if (files->finished && !has_more(&files->map) && perf_map_is_cut_off(reader))
        TROUBLE(files, cut_off_fix, "skipped the last line of '%s', which is cut off", path);
}

static void list_dump_troubles(struct jit_files *files)
{
    const struct jitdump_reader *reader = &files->dump_reader;
    const char *path = files->dump.file.path;
    if (files->dump_is_mapped && files->dump.file.descriptor < 0 && !files->dump.file.refusal &&
        files->now)
        TROUBLE(files, "Have the program keep it until it ends.",
                "'%s' was gone before it was read", path);
    if (reader->failure)
        TROUBLE(files, "Code that only the rest of it names is unknown. Tell the JIT's makers.",
                "stopped reading '%s': %s", path, reader->failure->cause);
    if (reader->bad_records)
        TROUBLE(files, writer_fix, "skipped %" PRIu64 " bad record%s of '%s'", reader->bad_records,
                reader->bad_records == 1 ? "" : "s", path);
    if (reader->bad_line_tables)
        TROUBLE(files, "That code has its name but no lines. Tell the JIT's makers.",
                "skipped %" PRIu64 " damaged line table%s of '%s'", reader->bad_line_tables,
                reader->bad_line_tables == 1 ? "" : "s", path);
    if (files->odd_stamps)
        TROUBLE(files, "Have the JIT stamp its records with CLOCK_MONOTONIC.",
                "records of '%s' have times outside this run, so they count from when we read them",
                path);
    if (files->finished && !has_more(&files->dump) && jitdump_is_cut_off(reader))
        TROUBLE(files, cut_off_fix, "skipped the last record of '%s', which is cut off", path);
}

static void forget_troubles(struct jit_files *files)
{
    vector_each (trouble, &files->troubles)
        error_free(*trouble);
    vector_free(&files->troubles);
}

const struct error *jit_files_trouble(struct jit_files *files, size_t index)
{
    if (index == 0) {
        forget_troubles(files);
        list_source_troubles(files, &files->map);
        list_map_troubles(files);
        list_source_troubles(files, &files->dump);
        list_dump_troubles(files);
    }
    return index < files->troubles.count ? files->troubles.items[index] : NULL;
}

const char *jit_files_map_path(const struct jit_files *files)
{
    return files->map.gate.is_open ? files->map.file.path : NULL;
}

const char *jit_files_dump_path(const struct jit_files *files)
{
    return files->dump.gate.is_open ? files->dump.file.path : NULL;
}

void jit_files_remove_map(struct jit_files *files)
{
    followed_file_remove(&files->map.file, files->process);
}

void jit_files_remove_dump(struct jit_files *files)
{
    followed_file_remove(&files->dump.file, files->process);
}

void jit_files_free(struct jit_files *files)
{
    if (!files)
        return;
    followed_file_free(&files->map.file);
    followed_file_free(&files->dump.file);
    code_gate_free(&files->map.gate);
    code_gate_free(&files->dump.gate);
    perf_map_reader_free(&files->map_reader);
    jitdump_reader_free(&files->dump_reader);
    map_free(&files->snapshots);
    forget_troubles(files);
    free(files);
}
