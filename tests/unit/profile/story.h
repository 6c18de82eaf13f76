/* Builds a profile record by record, for the tests of all that reads one. */
#pragma once

#include "testing.h"

#include "profile/loader.h"

struct story {
    struct profile profile;
    struct loader *loader;
    uint32_t stacks;
};

#define story_add(story, ...) assert_ok(loader_add((story)->loader, &(struct record){__VA_ARGS__}))

/* Locations, from the root. */
#define story_stack(story, ...) \
    story_add_stack(story, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

/* Thread 1 is "main", and thread 2 a collector. */
static inline void story_start_file(struct story *story)
{
    story->loader = loader_new(&story->profile);
    story_add(story, RECORD_RUN, .run = {.command = "app"});
    story_add(story, RECORD_EVENT, .event = {1, "cpu", "nanoseconds", 1000, 0});
    story_add(story, RECORD_PROCESS, .process = {.id = 1, .pid = 10, .name = "app"});
    story_add(story, RECORD_THREAD, .thread = {1, 0, 1, 10, "main", 0});
    story_add(story, RECORD_THREAD, .thread = {2, 0, 1, 11, "collector", TIER_GC});
}

static inline void story_start(struct story *story)
{
    *story = (struct story){0};
    profile_init(&story->profile);
    story_start_file(story);
}

/* A function, and a location in it with the same id. */
static inline void story_function(struct story *story, struct function_record function,
                                  enum tier tier)
{
    struct scope scope = {.function = function.id};
    story_add(story, RECORD_FUNCTION, .function = function);
    story_add(story, RECORD_LOCATION,
              .location = {.id = function.id, .tier = tier, .scopes = {&scope, 1}});
}

static inline void story_native(struct story *story, uint32_t id, const char *name)
{
    story_function(story, (struct function_record){.id = id, .name = name}, TIER_NATIVE);
}

static inline uint32_t story_add_stack(struct story *story, const uint32_t *locations, size_t count)
{
    story_add(story, RECORD_STACK, .stack = {story->stacks + 1, 0, {locations, count}});
    return story->stacks += count;
}

static inline void story_sample(struct story *story, uint64_t time, uint64_t thread, uint64_t stack)
{
    story_add(story, RECORD_SAMPLE,
              .sample = {.time = time, .thread = thread, .stack = stack, .event = 1});
}

static inline void story_end_file(struct story *story)
{
    assert_ok(loader_finish(story->loader, &(struct trace_health){0}));
    loader_free(story->loader);
}

static inline void story_end(struct story *story)
{
    story_end_file(story);
    profile_finish(&story->profile);
}

static inline void story_free(struct story *story)
{
    profile_free(&story->profile);
}
