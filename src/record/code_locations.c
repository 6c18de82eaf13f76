#include "record/code_locations.h"

#include <elf.h>

#include "base/file.h"
#include "naming/code_keeping.h"
#include "naming/line_writer.h"
#include "record/call_targets.h"
#include "record/subject.h"
#include "record/unnamed.h"

#define CODE_BYTES_LIMIT (4 * MIB)

struct code_use {
    struct code *code; /* retained */
    uint64_t address;  /* where it stands now */
    uint32_t id;
    uint32_t function;
    struct code_keeping keeping;
    struct map locations; /* by offset */
};

struct unnamed_use {
    uint32_t location;
};

static const struct problem problem_replaced = {
    PROBLEM_UNNAMED,
    "a perf map gave an address a new name, and cannot say when the code changed",
    "Have the JIT write a jitdump, whose records carry times.",
};

static void free_use(struct code_use *use)
{
    code_release(use->code);
    map_free(&use->locations);
    free(use);
}

void code_locations_free(struct code_locations *locations)
{
    map_each (entry, &locations->uses)
        free_use(entry->pointer);
    range_map_each (range, &locations->unnamed)
        free(range->value);
    map_free(&locations->uses);
    range_map_free(&locations->unnamed);
}

static struct code_locations *current(struct subject *subject)
{
    struct code_locations *locations = &subject->locations;
    if (locations->segment != subject->journal->segment) {
        code_locations_free(locations);
        locations->segment = subject->journal->segment;
    }
    return locations;
}

static struct code_use *find_use(struct subject *subject, const struct code *code)
{
    return map_get_pointer(&current(subject)->uses, (uintptr_t)code);
}

/* A compilation is counted once, though a new segment or a forked child writes it again. */
static struct code_use *write_code(struct subject *subject, struct code *code, uint64_t address)
{
    struct catalog *catalog = &subject->journal->catalog;
    struct code_record record = {
        .time = code->load_time,
        .process = subject->id,
        .function = catalog_function(catalog, &code->function, 0),
        .address = address,
        .size = code->size,
        .tier = code->tier,
        .compiler = code->compiler,
        .flags = (code->flags & CODE_COUNTED && !code->was_counted ? CODE_RECORD_COUNTED : 0) |
                 (code->flags & CODE_BYTECODE ? CODE_RECORD_BYTECODE : 0) |
                 (code->flags & CODE_OSR ? CODE_RECORD_OSR : 0) |
                 (code->flags & CODE_PIECE ? CODE_RECORD_PIECE : 0),
    };
    code->was_counted = true;
    struct code_use *use = allocate(sizeof *use);
    *use = (struct code_use){.code = code_retain(code),
                             .address = address,
                             .id = catalog_code(catalog, record),
                             .function = record.function};
    map_put_pointer(&current(subject)->uses, (uintptr_t)code, use);
    return use;
}

static struct code_use *use_code(struct subject *subject, struct code *code, uint64_t address)
{
    struct code_use *use = find_use(subject, code);
    return use ? use : write_code(subject, code, address);
}

static void write_bytes(struct subject *subject, struct code_use *use, uint32_t offset)
{
    struct code *code = use->code;
    if (!subject->journal->with_code || code->flags & CODE_BYTECODE || use->keeping.is_whole ||
        !process_fetch_code(&subject->process, code, use->address))
        return;
    struct code_span span =
        code_keeping_next(&use->keeping, MIN(code->size, CODE_BYTES_LIMIT), offset);
    struct code_bytes_record record = {use->id,
                                       subject->process.word_size == 4 ? EM_386 : EM_X86_64,
                                       {code->bytes + span.start, span.end - span.start},
                                       span.start,
                                       0};
    code_keeping_mark_start(&record, offset, subject->process.word_size);
    if (span.end)
        journal_add(subject->journal, &(struct record){RECORD_CODE_BYTES, .code_bytes = record});
}

/* Of a nest that is too deep, the outer functions are kept. */
static size_t describe_inlines(struct catalog *catalog, const struct code_use *use,
                               const struct code_line *line,
                               struct scope scopes[SOURCE_SCOPE_LIMIT])
{
    const struct code *code = use->code;
    size_t index = line - code->lines.items;
    uint32_t innermost = code->line_inlines.items[index];
    size_t count = 1;
    for (uint32_t at = innermost; at; at = code->inlines.items[at - 1].caller)
        count++;
    uint32_t line_number = line->line;
    for (uint32_t at = innermost, depth = count - 1; at; depth--) {
        const struct code_inline *inlined = &code->inlines.items[at - 1];
        if (depth < SOURCE_SCOPE_LIMIT)
            scopes[depth] =
                (struct scope){catalog_function(catalog, &inlined->function, 0), line_number, NULL};
        line_number = inlined->call_line;
        at = inlined->caller;
    }
    scopes[0] = (struct scope){use->function, line_number, NULL};
    return MIN(count, SOURCE_SCOPE_LIMIT);
}

/* Without a line: up to the first. */
static struct code_span span_of_line(const struct code *code, const struct code_line *line)
{
    size_t next = line ? (size_t)(line - code->lines.items) + 1 : 0;
    uint32_t end = next < code->lines.count ? code->lines.items[next].offset : code->size;
    return (struct code_span){line ? line->offset : 0, MIN(end, code->size)};
}

static size_t describe(struct subject *subject, const struct code_use *use, uint32_t offset,
                       struct scope scopes[SOURCE_SCOPE_LIMIT], struct code_span *span)
{
    vector_each (entry, &subject->runtimes) {
        const struct active_runtime *active = *entry;
        struct source_scope sources[SOURCE_SCOPE_LIMIT];
        size_t count =
            active->runtime->describe
                ? active->runtime->describe(active->state, use->code, offset, sources, span)
                : 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t function =
                catalog_function(&subject->journal->catalog, sources[i].function, 0);
            scopes[i] = (struct scope){function, sources[i].line, NULL};
            journal_source(subject->journal, &subject->process, sources[i].function->file);
        }
        if (count)
            return count;
    }
    const struct code_line *line = code_line_at(use->code, offset);
    *span = span_of_line(use->code, line);
    if (line && use->code->inlines.count)
        return describe_inlines(&subject->journal->catalog, use, line, scopes);
    scopes[0] = (struct scope){use->function, line ? line->line : 0, line ? line->file : NULL};
    return 1;
}

static void write_lines(struct subject *subject, const struct code_use *use)
{
    struct line_writer writer = {.catalog = &subject->journal->catalog, .code = use->id};
    for (uint32_t offset = 0; offset < use->code->size;) {
        struct scope scopes[SOURCE_SCOPE_LIMIT];
        struct code_span span = {0};
        size_t count = describe(subject, use, offset, scopes, &span);
        span = (struct code_span){offset, MAX(span.end, offset + 1)};
        line_writer_add(&writer, span, (struct scope_list){scopes, count});
        offset = span.end;
    }
    line_writer_finish(&writer);
}

static void keep_code(struct subject *subject, struct code_use *use, uint32_t offset)
{
    write_bytes(subject, use, offset);
    if (code_keeping_warm(&use->keeping, use->code->size, 1)) {
        write_lines(subject, use);
        call_targets_write(subject, use->code, use->address, use->id);
    }
}

static void keep_sources(struct subject *subject, const struct code *code)
{
    journal_source(subject->journal, &subject->process, code->function.file);
    vector_each (inlined, &code->inlines)
        journal_source(subject->journal, &subject->process, inlined->function.file);
}

static uint32_t locate_in_code(struct subject *subject, struct code_use *use, uint32_t offset,
                               const struct problem *problem)
{
    uint32_t problem_id = journal_problem(subject->journal, problem);
    uint32_t id = map_get(&use->locations, map_pair(problem_id, offset));
    if (id)
        return id;
    struct scope scopes[SOURCE_SCOPE_LIMIT];
    struct code_span span = {0};
    struct location_record record = {
        .id = journal_new_location(subject->journal),
        .code = use->id,
        .address = offset,
        .tier = use->code->tier,
        .problem = problem_id,
        .scopes = {scopes, describe(subject, use, offset, scopes, &span)},
    };
    if (record.scopes.count > 1 && span.end > offset) {
        record.same_before = offset - span.start;
        record.same_after = span.end - offset;
    }
    journal_add(subject->journal, &(struct record){RECORD_LOCATION, .location = record});
    map_put(&use->locations, map_pair(problem_id, offset), record.id);
    if (use->locations.count == 1)
        keep_sources(subject, use->code);
    journal_source(subject->journal, &subject->process, scopes[0].file);
    return record.id;
}

static uint32_t locate_unnamed(struct subject *subject, uint64_t address,
                               const struct problem *problem)
{
    struct range_map *unnamed = &current(subject)->unnamed;
    address = MIN(address, UINT64_MAX - 1);
    const struct range *range = range_map_find(unnamed, address);
    struct unnamed_use *use = range ? range->value : allocate_zeroed(1, sizeof *use);
    if (!range) {
        use->location = unnamed_write_location(subject, address, problem);
        range_map_insert(unnamed, (struct range){address, address + 1, use});
    }

    return use->location;
}

uint32_t code_locations_find(struct subject *subject, const struct frame *frame, uint64_t time,
                             bool innermost)
{
    if (!frame->code)
        return locate_unnamed(subject, frame->address, frame->problem);
    if (time < frame->code->named_from) {
        subject->process.epoch++;
        return unnamed_write_location(subject, frame->address, &problem_replaced);
    }
    struct code_use *use = use_code(subject, frame->code, frame->address - frame->offset);
    if (innermost)
        keep_code(subject, use, frame->offset);
    return locate_in_code(subject, use, frame->offset, frame->problem);
}

static void correct(struct subject *subject, uint32_t location, uint64_t time, uint32_t replacement)
{
    journal_add(subject->journal,
                &(struct record){RECORD_CORRECTION, .correction = {location, time, replacement}});
}

static void name_earlier_samples(struct subject *subject, const struct range *range, uint64_t time)
{
    struct range taken;
    while (range_map_take(&current(subject)->unnamed, range->start, range->end, &taken)) {
        AUTO_FREE struct unnamed_use *unnamed = taken.value;
        subject->process.epoch++;
        if (subject->locations.last_sample_time < time)
            continue;
        struct code_use *use = use_code(subject, range->value, range->start);
        write_bytes(subject, use, taken.start - range->start);
        correct(subject, unnamed->location, time,
                locate_in_code(subject, use, taken.start - range->start, NULL));
    }
}

void code_locations_begin(struct subject *subject, const struct range *range, uint64_t time)
{
    struct code *code = range->value;
    if (code->flags & CODE_COUNTED)
        use_code(subject, code, range->start);
    name_earlier_samples(subject, range, time);
}

void code_locations_move(struct subject *subject, const struct range *range, uint64_t time)
{
    struct code_use *use = find_use(subject, range->value);
    if (use) {
        subject->process.epoch += use->locations.count > 0;
        use->address = range->start;
        journal_add(subject->journal,
                    &(struct record){RECORD_CODE_MOVE, .code_move = {use->id, time, range->start}});
    }
    name_earlier_samples(subject, range, time);
}

void code_locations_end(struct subject *subject, const struct range *range, uint64_t time,
                        bool uncertain)
{
    struct code_use *use = find_use(subject, range->value);
    subject->process.epoch += use && use->locations.count;
    /* Code that has moved on may linger at its old address, which ends without it. */
    if (!use || use->address != range->start)
        return;
    if (subject->locations.last_sample_time >= time) {
        map_each (entry, &use->locations) {
            uint64_t address = range->start + (uint32_t)entry->key;
            correct(subject, entry->value, time,
                    uncertain ? unnamed_write_location(subject, address, &problem_replaced)
                              : locate_unnamed(subject, address, NULL));
        }
    }
    struct life_end_record end = {use->id, MAX(time, use->code->load_time)};
    journal_add(subject->journal, &(struct record){RECORD_CODE_END, .life_end = end});
    map_remove(&current(subject)->uses, (uintptr_t)use->code);
    free_use(use);
}
