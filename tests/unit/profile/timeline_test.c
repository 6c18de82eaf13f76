#include "profile/story.h"

#include <elf.h>

#include "base/clock.h"

#define BOOT (1000000 * SECOND)
#define BIRTH (5 * SECOND + 7 * MILLISECOND)
#define BIRTH_BY_TICKS (5 * SECOND)
#define EXEC (6 * SECOND)
#define PID 10

static void open_file(struct story *story, uint64_t boot, uint64_t start, uint64_t flags)
{
    story->loader = loader_new(&story->profile);
    story_add(story, RECORD_RUN, .run = {.time = start, .wall_time = boot + start, .flags = flags});
    story_add(story, RECORD_EVENT, .event = {1, "cpu", "nanoseconds", 1000, 0});
}

/* A process with a main thread, a worker that has one sample, and one compilation. */
static void describe(struct story *story, uint64_t start, uint64_t worker_start, uint64_t compiled,
                     uint64_t sampled)
{
    story_add(story, RECORD_PROCESS,
              .process = {.id = 2, .time = start, .pid = PID, .name = "app"});
    story_add(story, RECORD_THREAD, .thread = {1, start, 2, PID, "main", 0});
    story_add(story, RECORD_THREAD, .thread = {2, worker_start, 2, PID + 1, "worker", 0});
    story_native(story, 1, "work");
    story_add(story, RECORD_CODE,
              .code = {1, compiled, 2, 1, 0x1000, 64, TIER_OPTIMISED, "", CODE_RECORD_COUNTED});
    story_sample(story, sampled, 2, story_stack(story, 1));
}

static void add_start_up(struct story *story)
{
    open_file(story, BOOT, EXEC, 0);
    story_add(story, RECORD_PROCESS, .process = {.id = 1, .time = BIRTH, .pid = PID, .name = "sh"});
    describe(story, EXEC, EXEC + 3 * MILLISECOND, EXEC + 1, 7 * SECOND);
    story_end_file(story);
}

static void add_attach(struct story *story, uint64_t boot, uint64_t birth)
{
    open_file(story, boot, 20 * SECOND, RUN_ATTACHED);
    describe(story, birth, EXEC, 20 * SECOND, 22 * SECOND);
    story_end_file(story);
}

static uint32_t count_compilations(const struct profile *profile)
{
    uint32_t count = 0;
    vector_each (code, &profile->code)
        count += code->compilations;
    return count;
}

static const struct profile_thread *thread_of(const struct profile *profile, size_t sample)
{
    return &profile->threads
                .items[profile->contexts.items[profile->samples.items[sample].context].thread];
}

static void a_start_up_and_a_later_attach_are_one_process_in_either_order(void **state)
{
    (void)state;
    for (size_t attach_at = 0; attach_at < 2; attach_at++) {
        CLEANUP(story_free) struct story story = {0};
        const struct profile *profile = &story.profile;
        profile_init(&story.profile);
        for (size_t i = 0; i < 2; i++) {
            if (i == attach_at)
                add_attach(&story, BOOT + MILLISECOND, BIRTH_BY_TICKS);
            else
                add_start_up(&story);
        }
        profile_finish(&story.profile);
        assert_int_equal(profile->duration, 16 * SECOND);
        assert_int_equal(profile->samples.items[attach_at].time, 16 * SECOND);
        assert_int_equal(profile->samples.items[!attach_at].time, SECOND);
        assert_int_equal(profile->processes.count, 1 + 2);
        assert_int_equal(profile->threads.count, 1 + 2);
        assert_ptr_equal(thread_of(profile, 0), thread_of(profile, 1));
        assert_string_equal(profile->processes.items[thread_of(profile, 0)->process].name, "app");
        assert_int_equal(count_compilations(profile), 1);
    }
}

static void another_boot_or_a_reused_pid_is_another_process(void **state)
{
    (void)state;
    for (int is_same_boot = 0; is_same_boot < 2; is_same_boot++) {
        CLEANUP(story_free) struct story story = {0};
        profile_init(&story.profile);
        add_start_up(&story);
        add_attach(&story, is_same_boot ? BOOT : 2 * BOOT,
                   is_same_boot ? 15 * SECOND : BIRTH_BY_TICKS);
        profile_finish(&story.profile);
        assert_int_equal(story.profile.duration, (is_same_boot ? 16 : 3) * SECOND);
        assert_int_equal(story.profile.threads.count, 1 + 4);
        assert_int_equal(count_compilations(&story.profile), 2);
    }
}

static void segments_and_rotated_files_that_restate_everything_read_as_one(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story = {0};
    profile_init(&story.profile);
    for (uint64_t start = EXEC; start < EXEC + 6 * SECOND; start += 2 * SECOND) {
        open_file(&story, BOOT, start, 0);
        describe(&story, EXEC, EXEC, EXEC, start);
        story_add(&story, RECORD_SEGMENT, .segment = {start + SECOND});
        story_add(&story, RECORD_RUN,
                  .run = {.time = start + SECOND, .wall_time = BOOT + start + SECOND});
        describe(&story, EXEC, EXEC, EXEC, start + SECOND);
        story_end_file(&story);
    }
    profile_finish(&story.profile);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(story.profile.samples.items[i].time, i * SECOND);
    assert_int_equal(story.profile.processes.count, 1 + 1);
    assert_int_equal(story.profile.threads.count, 1 + 2);
    assert_int_equal(count_compilations(&story.profile), 1);
}

/* Code that was compiled in one file, and then ran and moved in the next. */
static void joined_code_has_what_any_of_its_files_says_of_it(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story = {0};
    const struct profile *profile = &story.profile;
    profile_init(&story.profile);
    story.profile.details.wanted = true;
    add_start_up(&story);
    open_file(&story, BOOT, 8 * SECOND, 0);
    describe(&story, EXEC, EXEC, EXEC + 1, 8 * SECOND);
    static const uint8_t bytes[64] = {1, 2, 3};
    struct scope scopes[] = {{.function = 1, .line = 7}, {.function = 1, .line = 9}};
    story_add(&story, RECORD_CODE_BYTES, .code_bytes = {1, EM_X86_64, {bytes, sizeof bytes}});
    story_add(&story, RECORD_CODE_TARGET, .code_target = {.code = 1, .offset = 2, .name = "far"});
    story_add(&story, RECORD_CODE_MOVE, .code_move = {1, 8 * SECOND, 0x2000});
    story_add(
        &story, RECORD_LOCATION,
        .location = {.id = 2, .code = 1, .address = 4, .scopes = {scopes, 2}, .same_after = 1});
    story_sample(&story, 9 * SECOND, 2, story_stack(&story, 2));
    story_end(&story);

    uint32_t code = profile_stack_frame(profile, vector_last(&profile->samples).stack)->code;
    const struct code_detail *detail = code_details_find(profile, code);
    assert_int_equal(detail->machine, EM_X86_64);
    assert_memory_equal(code_details_whole(profile, code), bytes, sizeof bytes);
    assert_int_equal(code_detail_span(detail, 4)->scopes[0].line, 7);
    assert_string_equal(code_detail_target(detail, 2), "far");
    assert_int_equal(profile->moves.items[0].code, code);
    assert_int_equal(profile->inlined_spans.items[0].code, code);
    for (uint32_t other = 1; other < profile->code.count; other++)
        assert_int_equal(profile->code.items[other].function != 0, other == code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_start_up_and_a_later_attach_are_one_process_in_either_order),
        cmocka_unit_test(another_boot_or_a_reused_pid_is_another_process),
        cmocka_unit_test(segments_and_rotated_files_that_restate_everything_read_as_one),
        cmocka_unit_test(joined_code_has_what_any_of_its_files_says_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
