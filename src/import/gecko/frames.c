#include "import/gecko/frames.h"

#include "base/text.h"
#include "import/gecko/script_name.h"
#include "profile/profile.h"

#define LIBRARY_MARK " (in "

enum column {
    LOCATION,
    IS_FOR_SCRIPTS,
    IMPLEMENTATION,
    LINE,
    CATEGORY,
    SUBCATEGORY,
    /* Only in our export, which has tables of functions and of resources too. */
    FUNCTION,
    FUNCTION_NAME,
    FUNCTION_IS_SCRIPT,
    FUNCTION_FILE,
    FUNCTION_LINE,
    FUNCTION_RESOURCE,
    RESOURCE_NAME,
    COLUMN_COUNT
};

static const struct {
    const char *table;
    const char *name;
} column_names[COLUMN_COUNT] = {
    [LOCATION] = {"frameTable", "location"},
    [IS_FOR_SCRIPTS] = {"frameTable", "relevantForJS"},
    [IMPLEMENTATION] = {"frameTable", "implementation"},
    [LINE] = {"frameTable", "line"},
    [CATEGORY] = {"frameTable", "category"},
    [SUBCATEGORY] = {"frameTable", "subcategory"},
    [FUNCTION] = {"frameTable", "func"},
    [FUNCTION_NAME] = {"funcTable", "name"},
    [FUNCTION_IS_SCRIPT] = {"funcTable", "isJS"},
    [FUNCTION_FILE] = {"funcTable", "fileName"},
    [FUNCTION_LINE] = {"funcTable", "lineNumber"},
    [FUNCTION_RESOURCE] = {"funcTable", "resource"},
    [RESOURCE_NAME] = {"resourceTable", "name"},
};

/* Subcategories of JavaScript, and then the words of the `implementation` column. */
static const struct {
    const char *name;
    enum tier tier;
} script_tiers[] = {
    {"Interpreter", TIER_INTERPRETER},  {"JIT (baseline-interpreter)", TIER_INTERPRETER},
    {"JIT (baseline)", TIER_BASELINE},  {"JIT (ion)", TIER_OPTIMISED},
    {"Wasm (baseline)", TIER_BASELINE}, {"Wasm (ion)", TIER_OPTIMISED},
    {"Wasm (other)", TIER_RUNTIME},     {"blinterp", TIER_INTERPRETER},
    {"baseline", TIER_BASELINE},        {"ion", TIER_OPTIMISED},
};

struct gecko_frames {
    struct gecko_reading *reading;
    const struct gecko_column *strings;
    struct gecko_column columns[COLUMN_COUNT];
    struct map locations; /* by row, and whether it is a caller */
};

struct gecko_frames *gecko_frames_new(struct gecko_reading *reading,
                                      const struct gecko_thread *thread)
{
    struct gecko_frames *frames = allocate(sizeof *frames);
    *frames = (struct gecko_frames){.reading = reading, .strings = &thread->strings};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        frames->columns[i] =
            gecko_column_of(json_get(thread->json, column_names[i].table), column_names[i].name);
    return frames;
}

static const struct json_value *cell(const struct gecko_frames *frames, enum column column,
                                     size_t row)
{
    return gecko_cell(&frames->columns[column], row);
}

static const char *text_of(const struct gecko_frames *frames, enum column column, size_t row)
{
    return gecko_text_at(frames->strings, cell(frames, column, row));
}

size_t gecko_frames_count(const struct gecko_frames *frames)
{
    return frames->columns[frames->reading->is_export ? FUNCTION : LOCATION].cells.count;
}

const char *gecko_frames_category(const struct gecko_frames *frames, size_t row)
{
    return json_to_text(
        json_get(gecko_category(frames->reading, cell(frames, CATEGORY, row)), "name"));
}

static const char *find_subcategory(const struct gecko_frames *frames, size_t row)
{
    const struct json_value *category =
        gecko_category(frames->reading, cell(frames, CATEGORY, row));
    return json_to_text(
        json_at(json_get(category, "subcategories"), gecko_index(cell(frames, SUBCATEGORY, row))));
}

bool gecko_frames_is_root(const struct gecko_frames *frames, size_t row)
{
    return strcmp(text_of(frames, LOCATION, row), "(root)") == 0;
}

static enum tier find_script_tier(const struct gecko_frames *frames, size_t row)
{
    const char *subcategory = find_subcategory(frames, row);
    const char *implementation = text_of(frames, IMPLEMENTATION, row);
    for (size_t i = 0; i < COUNT_OF(script_tiers); i++) {
        if (strcmp(script_tiers[i].name, subcategory) == 0 ||
            strcmp(script_tiers[i].name, implementation) == 0)
            return script_tiers[i].tier;
    }
    return TIER_JIT;
}

static enum tier find_label_tier(const struct gecko_frames *frames, size_t row)
{
    const char *category = gecko_frames_category(frames, row);
    const char *subcategory = find_subcategory(frames, row);
    if (strcmp(category, "GC / CC") == 0)
        return TIER_GC;
    if (strcmp(category, "JavaScript") != 0)
        return TIER_NATIVE;
    bool compiles =
        text_starts_with(subcategory, "JIT Compile") || strcmp(subcategory, "Parsing") == 0;
    return compiles ? TIER_COMPILER : TIER_RUNTIME;
}

/* 0 for a label: those of the script engine have the same category as scripts. */
static uint32_t locate_script(struct gecko_frames *frames, size_t row, char *text)
{
    if (strcmp(gecko_frames_category(frames, row), "JavaScript") != 0 ||
        json_to_number(cell(frames, IS_FOR_SCRIPTS, row)) != 0)
        return 0;
    uint32_t line = gecko_small_number(cell(frames, LINE, row));
    bool is_certain = line || *text_of(frames, IMPLEMENTATION, row);
    struct import_function function;
    if (!gecko_script_name_read(text, is_certain, &function))
        return 0;
    return builder_frame(frames->reading->builder, &function, line, find_script_tier(frames, row));
}

/* With MOZ_PROFILER_SYMBOLICATE, a native frame reads "name (in libxul.so) + 12". */
static uint32_t locate_label(struct gecko_frames *frames, size_t row, char *text)
{
    struct import_function function = {.name = *text ? text : UNKNOWN_NAME};
    char *mark = *gecko_frames_category(frames, row) ? NULL : strstr(text, LIBRARY_MARK);
    if (mark && mark > text) {
        char *module = mark + strlen(LIBRARY_MARK);
        *mark = module[strcspn(module, ")")] = '\0';
        function.module = module;
    }
    return builder_frame(frames->reading->builder, &function, 0, find_label_tier(frames, row));
}

static uint32_t locate_exported(struct gecko_frames *frames, size_t row)
{
    size_t index = gecko_index(cell(frames, FUNCTION, row));
    const char *name = text_of(frames, FUNCTION_NAME, index);
    struct import_function function = {
        .name = *name ? name : UNKNOWN_NAME,
        .module =
            text_of(frames, RESOURCE_NAME, gecko_index(cell(frames, FUNCTION_RESOURCE, index))),
        .file = text_of(frames, FUNCTION_FILE, index),
        .line = gecko_small_number(cell(frames, FUNCTION_LINE, index)),
        .flags = json_to_count(cell(frames, FUNCTION_IS_SCRIPT, index), 1) ? FUNCTION_MANAGED : 0};
    size_t tier = gecko_index(cell(frames, CATEGORY, row));
    return builder_frame(frames->reading->builder, &function,
                         gecko_small_number(cell(frames, LINE, row)),
                         tier < TIER_COUNT ? tier : TIER_UNKNOWN);
}

static bool find_address(const struct gecko_frames *frames, size_t row, uint64_t *address)
{
    const char *digits = text_after(text_of(frames, LOCATION, row), "0x");
    if (!digits || !*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return false;
    *address = strtoull(digits, NULL, 16);
    return true;
}

bool gecko_frames_is_code_of(const struct gecko_frames *frames, size_t row, size_t script)
{
    uint64_t address;
    return *text_of(frames, IMPLEMENTATION, script) && find_address(frames, row, &address) &&
           !gecko_libraries_contain(&frames->reading->libraries, address);
}

static uint32_t locate(struct gecko_frames *frames, size_t row, bool is_caller)
{
    struct gecko_reading *reading = frames->reading;
    if (reading->is_export)
        return locate_exported(frames, row);
    uint64_t address;
    if (find_address(frames, row, &address))
        return gecko_libraries_locate(&reading->libraries, reading->builder, address - is_caller);
    AUTO_FREE char *text = text_copy(text_of(frames, LOCATION, row));
    uint32_t script = locate_script(frames, row, text);
    return script ? script : locate_label(frames, row, text);
}

uint32_t gecko_frames_locate(struct gecko_frames *frames, size_t row, bool is_caller)
{
    uint64_t key = map_pair(row, is_caller);
    if (!map_get(&frames->locations, key))
        map_put(&frames->locations, key, locate(frames, row, is_caller));
    return map_get(&frames->locations, key);
}

void gecko_frames_free(struct gecko_frames *frames)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        gecko_column_free(&frames->columns[i]);
    map_free(&frames->locations);
    free(frames);
}
