#include "import/cpuprofile.h"

#include "base/clock.h"
#include "base/file_url.h"
#include "base/text.h"
#include "base/units.h"
#include "import/json_document.h"

#define AMBIGUOUS UINT64_MAX
/* V8 keeps the innermost 255 frames, hangs them on its root, and may leave out the leaf's. */
#define CUT_DEPTH 254

struct node {
    const struct json_value *json;
    size_t parent;  /* counted from 1; 0 for none */
    uint32_t stack; /* 0 for V8's root */
    uint32_t depth;
    bool is_done;
};

struct cpuprofile {
    struct builder *builder;
    struct json_document document;
    bool is_tree; /* the older form, whose lines count from 1 */
    VECTOR(struct node) nodes;
    struct map by_id; /* counted from 1, or AMBIGUOUS */
    uint64_t skipped;
};

static const struct {
    const char *name;
    enum tier tier;
} states[] = {
    {"(garbage collector)", TIER_GC}, {"(program)", TIER_RUNTIME}, {"(idle)", TIER_UNKNOWN}};

static bool recognise(struct cursor head)
{
    return (json_head_has_key(head, "callFrame") && json_head_has_key(head, "nodes")) ||
           (json_head_has_key(head, "functionName") && json_head_has_key(head, "head")) ||
           json_head_has_key(head, "timeDeltas");
}

/* Some converters give their root the id of another node, which samples then mean. */
static void add_node(struct cpuprofile *profile, const struct json_value *json, size_t parent)
{
    vector_push(&profile->nodes, (struct node){.json = json, .parent = parent});
    uint64_t id = json_to_count(json_get(json, "id"), 1);
    uint64_t earlier = map_get(&profile->by_id, id);
    map_put(&profile->by_id, id, earlier > profile->is_tree ? AMBIGUOUS : profile->nodes.count);
}

static void add_tree(struct cpuprofile *profile, const struct json_value *head)
{
    add_node(profile, head, 0);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        json_each (child, json_get(profile->nodes.items[i].json, "children"))
            add_node(profile, child, i + 1);
    }
}

static size_t find_node(const struct cpuprofile *profile, const struct json_value *id)
{
    uint64_t found = json_is(id, JSON_NUMBER) ? map_get(&profile->by_id, json_to_count(id, 1)) : 0;
    return found == AMBIGUOUS ? 0 : found;
}

static void add_list(struct cpuprofile *profile, const struct json_value *nodes)
{
    json_each (json, nodes)
        add_node(profile, json, 0);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct node *node = &profile->nodes.items[i];
        if (json_get(node->json, "parent"))
            node->parent = find_node(profile, json_get(node->json, "parent"));
        json_each (id, json_get(node->json, "children")) {
            size_t child = find_node(profile, id);
            if (child)
                profile->nodes.items[child - 1].parent = i + 1;
        }
    }
}

static uint32_t position_of(const struct cpuprofile *profile, const struct json_value *number)
{
    double value = json_to_number(number) + !profile->is_tree;
    return number && value > 0 && value < UINT32_MAX ? (uint32_t)value : 0;
}

static uint32_t extend_stack(struct cpuprofile *profile, uint32_t stack,
                             const struct json_value *json)
{
    const struct json_value *frame = profile->is_tree ? json : json_get(json, "callFrame");
    const char *name = json_to_text(json_get(frame, "functionName"));
    if (!stack && strcmp(name, "(root)") == 0)
        return 0;
    AUTO_FREE char *url = file_url_to_path(text_copy(json_to_text(json_get(frame, "url"))));
    struct import_function function = {
        .name = *name ? name : "(anonymous)",
        .file = url,
        .line = *url ? position_of(profile, json_get(frame, "lineNumber")) : 0,
        .column = *url ? position_of(profile, json_get(frame, "columnNumber")) : 0,
        .flags = (*url ? FUNCTION_MANAGED : 0) | (*name ? 0 : FUNCTION_GENERATED)};
    enum tier tier = *url ? TIER_JIT : TIER_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(states); i++)
        tier = strcmp(name, states[i].name) == 0 ? states[i].tier : tier;
    return builder_stack(profile->builder, stack,
                         builder_frame(profile->builder, &function, 0, tier));
}

/* False if the nodes form a circle. */
static bool make_stacks(struct cpuprofile *profile)
{
    struct node *nodes = profile->nodes.items;
    VECTOR(size_t) chain = {0};
    for (size_t i = 1; i <= profile->nodes.count && !chain.count; i++) {
        size_t at = i;
        for (; at && !nodes[at - 1].is_done && chain.count <= profile->nodes.count;
             at = nodes[at - 1].parent)
            vector_push(&chain, at);
        uint32_t stack = at ? nodes[at - 1].stack : 0;
        uint32_t depth = at ? nodes[at - 1].depth : 0;
        while (chain.count && chain.count <= profile->nodes.count) {
            struct node *node = &nodes[chain.items[--chain.count] - 1];
            node->stack = stack = extend_stack(profile, stack, node->json);
            node->depth = depth += stack != 0;
            node->is_done = true;
        }
    }
    bool is_sound = !chain.count;
    vector_free(&chain);
    return is_sound;
}

static void add_samples(struct cpuprofile *profile, size_t node, uint64_t time, uint64_t count)
{
    struct sample_record sample = {.time = time,
                                   .thread = builder_thread(profile->builder, 0, 0, "main"),
                                   .stack = node ? profile->nodes.items[node - 1].stack : 0,
                                   .event = 1,
                                   .repeats = count - 1};
    if (node && !profile->is_tree && profile->nodes.items[node - 1].depth >= CUT_DEPTH)
        sample.flags = SAMPLE_TRUNCATED;
    profile->skipped += !node;
    if (node && count)
        builder_add_sample(profile->builder, &sample);
}

/* The older form has seconds, at times as text; its `timestamps` are in microseconds. */
static uint64_t time_of(const struct cpuprofile *profile, const char *key)
{
    const struct json_value *value = json_get(profile->document.values.items, key);
    struct json_value parsed = {.type = JSON_NUMBER, .number = strtod(json_to_text(value), NULL)};
    return json_to_count(json_is(value, JSON_TEXT) ? &parsed : value,
                         (double)(profile->is_tree ? SECOND : MICROSECOND));
}

static void write_samples(struct cpuprofile *profile, const struct json_value *root)
{
    const struct json_value *samples = json_get(root, "samples");
    const struct json_value *times = json_get(root, profile->is_tree ? "timestamps" : "timeDeltas");
    size_t count = json_length(samples);
    bool has_times = count && json_length(times) >= count;
    uint64_t start = time_of(profile, "startTime");
    uint64_t end = time_of(profile, "endTime");
    if (has_times && profile->is_tree) {
        start = json_to_count(json_at(times, 0), MICROSECOND);
        end = json_to_count(json_at(times, json_length(times) - 1), MICROSECOND);
    }
    uint64_t period = count && end > start ? (end - start) / count : 0;
    profile->builder->is_timeless = !has_times && !period;
    builder_run(profile->builder, "V8", NULL, start, 0);
    builder_event(
        profile->builder,
        &(struct event_record){0, "cpu", period ? "nanoseconds" : "events", MAX(period, 1), 0});

    struct json_value now = {.type = JSON_NUMBER, .number = (double)start / MICROSECOND};
    const struct json_value *time = has_times ? times + 1 : NULL;
    json_each (id, samples) {
        now.number = (time && profile->is_tree ? 0 : now.number) +
                     (time ? json_to_number(time) : (double)period / MICROSECOND);
        time = time ? time + time->extent : NULL;
        add_samples(profile, find_node(profile, id), MAX(json_to_count(&now, MICROSECOND), start),
                    1);
    }
    for (size_t i = 0; !count && i < profile->nodes.count; i++)
        add_samples(profile, i + 1, start,
                    json_to_count(json_get(profile->nodes.items[i].json, "hitCount"), 1));
    builder_add(profile->builder, &(struct record){RECORD_END, .end = {end}});
}

static void cpuprofile_free(struct cpuprofile *profile)
{
    json_document_free(&profile->document);
    vector_free(&profile->nodes);
    map_free(&profile->by_id);
}

static struct error *read_cpuprofile(struct source *source, struct builder *builder)
{
    CLEANUP(cpuprofile_free) struct cpuprofile profile = {.builder = builder};
    TRY(json_document_read(source, &profile.document));
    const struct json_value *root = profile.document.values.items;
    profile.is_tree = json_get(root, "head") != NULL;
    if (profile.is_tree)
        add_tree(&profile, json_get(root, "head"));
    else
        add_list(&profile, json_get(root, "nodes"));
    if (!profile.nodes.count || !make_stacks(&profile))
        return error_with_fix(error_new("cannot read '%s' as a .cpuprofile: %s", source->name,
                                        profile.nodes.count
                                            ? "its nodes form a circle"
                                            : "its outermost object has no \"nodes\""),
                              "Save the profile alone, as `node --cpu-prof` does.");
    write_samples(&profile, root);
    AUTO_FREE char *cause =
        text_format("skipped %s samples of '%s', whose ids name no node, or several",
                    units_count(profile.skipped).text, source->name);
    if (profile.skipped)
        builder_warn(builder, cause, "Save the profile again.");
    return NULL;
}

const struct importer cpuprofile_importer = {true, recognise, read_cpuprofile};
