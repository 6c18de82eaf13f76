#include "record/label_names.h"

#include "jit/api_message.h"

struct label_name {
    struct code *described; /* only its function and its tier count; NULL until they arrive */
    uint32_t segment;
    struct map locations; /* by line */
};

static const struct problem problem_nameless = {
    PROBLEM_UNNAMED,
    "the name of a label did not reach the recorder",
    "Free a name only after its labels are popped, and leave the recorder more processor time.",
};

static struct label_name *name_get(struct label_names *names, const struct journal *journal,
                                   uint64_t number)
{
    struct label_name *name = map_get_pointer(&names->names, number);
    if (!name) {
        name = allocate_zeroed(1, sizeof *name);
        map_put_pointer(&names->names, number, name);
    }
    if (name->segment != journal->segment)
        map_free(&name->locations);
    name->segment = journal->segment;
    return name;
}

static void name_free(struct label_name *name)
{
    code_release(name->described);
    map_free(&name->locations);
    free(name);
}

static uint32_t write_location(struct journal *journal, const struct code *described, uint32_t line)
{
    struct location_record record = {.id = journal_new_location(journal)};
    if (!described) {
        record.problem = journal_problem(journal, &problem_nameless);
        catalog_unknown_location(&journal->catalog, record, "[unknown label]", 0);
        return record.id;
    }
    struct scope scope = {catalog_function(&journal->catalog, &described->function, 0), line, NULL};
    record.tier = described->tier;
    record.scopes = (struct scope_list){&scope, 1};
    journal_add(journal, &(struct record){RECORD_LOCATION, .location = record});
    return record.id;
}

static void name_define(struct label_name *name, struct journal *journal, struct code *described)
{
    if (name->described) {
        code_release(described);
        return;
    }
    name->described = described;
    map_each (entry, &name->locations) {
        struct correction_record correction = {entry->value, 0,
                                               write_location(journal, described, entry->key)};
        journal_add(journal, &(struct record){RECORD_CORRECTION, .correction = correction});
        entry->value = correction.replacement;
    }
}

void label_names_take(struct label_names *names, struct journal *journal,
                      const struct code_event *event)
{
    names->are_used = true;
    if (event->kind == CODE_LABELS_JUMPED) {
        names->are_jumped_over = true;
        return;
    }
    struct label_name *name = name_get(names, journal, event->address);
    if (event->kind == CODE_NAME_MADE) {
        name_define(name, journal, event->code);
        return;
    }
    map_remove(&names->names, event->address);
    name_free(name);
}

uint32_t label_names_locate(struct label_names *names, struct journal *journal,
                            const struct label *label)
{
    struct label_name *name = name_get(names, journal, label->name);
    uint32_t location = map_get(&name->locations, label->line);
    if (!location) {
        location = write_location(journal, name->described, label->line);
        map_put(&name->locations, label->line, location);
    }
    return location;
}

bool label_names_is_script(const struct label_names *names, const struct label *label)
{
    const struct label_name *name = map_get_pointer(&names->names, label->name);
    return name && name->described && api_tier_is_managed(name->described->tier);
}

void label_names_inherit(struct label_names *child, const struct label_names *parent)
{
    child->are_used = parent->are_used;
    child->are_jumped_over = parent->are_jumped_over;
    map_each (entry, &parent->names) {
        const struct label_name *original = entry->pointer;
        if (!original->described)
            continue;
        struct label_name *name = allocate_zeroed(1, sizeof *name);
        name->described = code_retain(original->described);
        map_put_pointer(&child->names, entry->key, name);
    }
}

void label_names_free(struct label_names *names)
{
    map_each (entry, &names->names)
        name_free(entry->pointer);
    map_free(&names->names);
}
