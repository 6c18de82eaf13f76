#include "naming/catalog.h"

#include <string.h>

/* Notes last, and many name a process: a program that keeps forking has no end of them. */
#define NOTE_LIMIT 256

static const struct problem note_of_more = {
    PROBLEM_NOTE,
    "there were too many notes, and the later ones are left out",
    "Deal with those that are shown, or record fewer processes.",
};

void catalog_init(struct catalog *catalog, enum catalog_parity parity)
{
    *catalog = (struct catalog){.batch = batch_new(), .parity = parity};
}

struct batch *catalog_take_batch(struct catalog *catalog)
{
    struct batch *batch = catalog->batch;
    catalog->batch = batch_new();
    return batch;
}

static uint32_t id_of(const struct catalog *catalog, uint32_t number)
{
    return 2 * number - (catalog->parity == CATALOG_ODD);
}

static void add_to_key(struct catalog *catalog, const char *text)
{
    if (text)
        buffer_add_text(&catalog->key, text);
    buffer_add_byte(&catalog->key, 0);
}

/* Uses up the key. */
static uint32_t intern_key(struct catalog *catalog, struct interner *table, bool *added)
{
    uint32_t number = interner_add(table, catalog->key.bytes, catalog->key.size, added);
    catalog->key.size = 0;
    return id_of(catalog, number);
}

uint32_t catalog_module(struct catalog *catalog, const char *path, struct byte_span build_id)
{
    bool added;
    add_to_key(catalog, path);
    buffer_add(&catalog->key, build_id.bytes, build_id.size);
    uint32_t id = intern_key(catalog, &catalog->modules, &added);
    if (added)
        catalog_add(catalog, &(struct record){RECORD_MODULE, .module = {id, path, build_id}});
    return id;
}

uint32_t catalog_function(struct catalog *catalog, const struct source_function *function,
                          uint32_t module)
{
    if (!module && function->module)
        module = catalog_module(catalog, function->module, (struct byte_span){0});
    uint32_t numbers[] = {module, function->line, function->column, function->flags};
    buffer_add(&catalog->key, numbers, sizeof numbers);
    add_to_key(catalog, function->name);
    add_to_key(catalog, function->signature);
    add_to_key(catalog, function->file);
    bool added;
    struct function_record record = {
        .id = intern_key(catalog, &catalog->functions, &added),
        .module = module,
        .name = function->name,
        .signature = function->signature,
        .file = function->file,
        .line = function->line,
        .column = function->column,
        .flags = function->flags,
    };
    if (added)
        catalog_add(catalog, &(struct record){RECORD_FUNCTION, .function = record});
    return record.id;
}

static void write_problem(struct catalog *catalog, uint32_t id, const struct problem *problem)
{
    struct problem_record record = {id, problem->kind, problem->cause, problem->fix};
    catalog_add(catalog, &(struct record){RECORD_PROBLEM, .problem = record});
}

uint32_t catalog_problem(struct catalog *catalog, const struct problem *problem)
{
    bool is_note = problem->kind == PROBLEM_NOTE;
    if (is_note && catalog->notes.keys.count >= NOTE_LIMIT - 1)
        problem = &note_of_more;
    bool added;
    buffer_add_byte(&catalog->key, problem->kind);
    add_to_key(catalog, problem->cause);
    add_to_key(catalog, problem->fix);
    uint32_t id = intern_key(catalog, is_note ? &catalog->notes : &catalog->problems, &added);
    if (!is_note)
        id += 2 * (NOTE_LIMIT + catalog->earlier_problems);
    if (added)
        write_problem(catalog, id, problem);
    return id;
}

bool catalog_problem_at(const struct catalog *catalog, size_t index, struct problem *problem)
{
    if (index >= catalog->notes.keys.count)
        return false;
    const char *key = catalog->notes.keys.items[index].bytes;
    problem->kind = (uint8_t)key[0];
    problem->cause = key + 1;
    problem->fix = problem->cause + strlen(problem->cause) + 1;
    return true;
}

uint32_t catalog_code(struct catalog *catalog, struct code_record code)
{
    code.id = id_of(catalog, ++catalog->code_count);
    catalog_add(catalog, &(struct record){RECORD_CODE, .code = code});
    return code.id;
}

void catalog_unknown_location(struct catalog *catalog, struct location_record location,
                              const char *name, uint32_t module)
{
    struct source_function unknown = {.name = name, .flags = FUNCTION_UNKNOWN};
    struct scope scope = {.function = catalog_function(catalog, &unknown, module)};
    location.scopes = (struct scope_list){&scope, 1};
    catalog_add(catalog, &(struct record){RECORD_LOCATION, .location = location});
}

static void forget_segment(struct catalog *catalog)
{
    interner_free(&catalog->modules);
    interner_free(&catalog->functions);
    catalog->earlier_problems += catalog->problems.keys.count;
    interner_free(&catalog->problems);
    catalog->code_count = 0;
}

void catalog_begin_segment(struct catalog *catalog)
{
    forget_segment(catalog);
    struct problem note;
    for (uint32_t i = 0; catalog_problem_at(catalog, i, &note); i++)
        write_problem(catalog, id_of(catalog, i + 1), &note);
}

void catalog_free(struct catalog *catalog)
{
    forget_segment(catalog);
    interner_free(&catalog->notes);
    buffer_free(&catalog->key);
    batch_free(catalog->batch);
}
