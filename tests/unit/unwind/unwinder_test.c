/* Replays samples of a made-up process: one recursive function, called from a root. */
#include "testing.h"

#include <string.h>

#include "base/clock.h"
#include "unwind/problems.h"
#include "unwind/unwinder.h"

#define STACK_START UINT64_C(0x7000000)
#define FUNCTION UINT64_C(0x1000)
#define ROOT UINT64_C(0x2000)
#define DEPTH 100
#define COPIED 40

/* again: call again; ret */
static const uint8_t function_bytes[] = {0xe8, 0xfb, 0xff, 0xff, 0xff, 0xc3};
/* call rax; call rax */
static const uint8_t root_bytes[] = {0xff, 0xd0, 0xff, 0xd0};

struct scene {
    struct process process;
    struct unwinder *unwinder;
    struct unwind_history history;
    uint64_t sampled[DEPTH];
    uint64_t later_sp;
};

static uint64_t live_stack[DEPTH];

static size_t read_live(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    (void)memory;
    uint64_t offset = address - STACK_START;
    if (offset >= sizeof live_stack)
        return 0;
    size = MIN(size, sizeof live_stack - offset);
    memcpy(bytes, (const char *)live_stack + offset, size);
    return size;
}

static void add_code(struct process *process, uint64_t address, const uint8_t *bytes, size_t size)
{
    struct code *code = code_new(address, size, "code", 4);
    code->bytes = bytes_copy(bytes, size);
    range_map_insert(&process->code, (struct range){address, address + size, code});
}

static int set_up(void **state)
{
    struct scene *scene = allocate_zeroed(1, sizeof *scene);
    scene->process = (struct process){.root = -1, .word_size = 8, .memory.read = read_live};
    scene->unwinder = unwinder_new();
    add_code(&scene->process, FUNCTION, function_bytes, sizeof function_bytes);
    add_code(&scene->process, ROOT, root_bytes, sizeof root_bytes);
    for (size_t i = 0; i < DEPTH; i++)
        scene->sampled[i] = live_stack[i] = i == DEPTH - 1 ? ROOT + 2 : FUNCTION + 5;
    *state = scene;
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    process_free(&scene->process);
    unwinder_free(scene->unwinder);
    unwind_history_free(&scene->history);
    free(scene);
    return 0;
}

static enum step stop_at_root(void *context, struct walk *walk, const struct place *place)
{
    (void)context;
    if (!place->code || place->code->address != ROOT)
        return STEP_DECLINED;
    walk_add(walk, place);
    return STEP_ROOT;
}

static uint64_t later_sp(void *context)
{
    return ((const struct scene *)context)->later_sp;
}

static struct unwind_result replay(struct scene *scene, size_t copied_words)
{
    struct registers registers = {0};
    registers_set(&registers, X86_PC, FUNCTION);
    registers_set(&registers, X86_SP, STACK_START);
    struct unwind_request request = {
        .process = &scene->process,
        .time = clock_now(),
        .registers = &registers,
        .stack = (const uint8_t *)scene->sampled,
        .stack_size = copied_words * sizeof(uint64_t),
        .may_read_live = true,
        .history = &scene->history,
        .step = stop_at_root,
        .highest_later_sp = later_sp,
        .context = scene,
    };
    return unwinder_walk(scene->unwinder, &request);
}

static void assert_truncated(struct unwind_result result, const struct problem *problem)
{
    assert_false(result.complete);
    assert_ptr_equal(result.problem, problem);
    assert_in_range(result.frame_count, 1, COPIED + 1);
}

static void stack_within_its_copy_is_proven(void **state)
{
    memset(live_stack, 0, sizeof live_stack);
    struct unwind_result result = replay(*state, DEPTH);
    assert_true(result.complete);
    assert_null(result.problem);
    assert_int_equal(result.frame_count, DEPTH + 1);
    assert_int_equal(result.frames[DEPTH].address, ROOT + 1);
}

static void rest_of_a_deep_stack_is_read_live_and_marked(void **state)
{
    struct unwind_result result = replay(*state, COPIED);
    assert_true(result.complete);
    assert_ptr_equal(result.problem, &problem_read_live);
    assert_int_equal(result.frame_count, DEPTH + 1);
}

static void changed_anchor_truncates(void **state)
{
    live_stack[COPIED - 3] = ROOT + 2;
    assert_truncated(replay(*state, COPIED), &problem_stack_changed);
}

static void later_sample_above_the_anchors_truncates(void **state)
{
    struct scene *scene = *state;
    scene->later_sp = STACK_START + (COPIED + 10) * sizeof(uint64_t);
    assert_truncated(replay(scene, COPIED), &problem_stack_changed);
}

static void thread_that_worked_on_needs_frames_that_were_seen_to_stay(void **state)
{
    struct scene *scene = *state;
    scene->later_sp = STACK_START;
    assert_truncated(replay(scene, COPIED), &problem_stack_changed);
    scene->history.outer.steady_since = 0;
    assert_true(replay(scene, COPIED).complete);
}

static void copy_without_a_return_address_is_not_continued(void **state)
{
    assert_truncated(replay(*state, 0), &problem_no_stack);
}

static void word_that_follows_no_call_is_no_caller(void **state)
{
    struct scene *scene = *state;
    scene->sampled[3] = FUNCTION + 2;
    struct unwind_result result = replay(scene, DEPTH);
    assert_truncated(result, &problem_no_rule);
    assert_int_equal(result.frame_count, 4);
}

static void unchanged_outer_frames_are_not_walked_again(void **state)
{
    struct scene *scene = *state;
    assert_int_equal(replay(scene, DEPTH).kept_frames, 0);
    struct unwind_result result = replay(scene, DEPTH);
    assert_true(result.complete);
    assert_int_equal(result.frame_count, 1);
    assert_int_equal(result.kept_frames, DEPTH);
    scene->process.epoch++;
    assert_int_equal(replay(scene, DEPTH).kept_frames, 0);
}

static void one_changed_word_near_the_root_is_noticed(void **state)
{
    struct scene *scene = *state;
    replay(scene, DEPTH);
    scene->sampled[DEPTH - 1] = ROOT + 4;
    struct unwind_result result = replay(scene, DEPTH);
    assert_int_equal(result.frame_count, DEPTH + 1);
    assert_int_equal(result.frames[DEPTH].address, ROOT + 3);
}

static bool read_outer(struct outer_history *history, uint64_t caller, uint64_t sample_time)
{
    struct frame frames[] = {{.address = caller}, {.address = ROOT}};
    return outer_history_confirms(history, frames, 2, sample_time, sample_time + MILLISECOND / 2);
}

static void outer_frames_are_doubted_only_when_they_change(void **state)
{
    struct outer_history *history = &((struct scene *)*state)->history.outer;
    for (uint64_t i = 1; i < 200; i++)
        assert_int_equal(read_outer(history, i / 50, i * MILLISECOND), i % 50 != 0);
    assert_true(read_outer(history, 77, 10 * SECOND));
}

static void frames_that_changed_long_ago_have_yet_to_be_seen_to_stay(void **state)
{
    struct outer_history *history = &((struct scene *)*state)->history.outer;
    read_outer(history, 1, SECOND);
    assert_true(read_outer(history, 2, 10 * SECOND));
    assert_false(outer_history_outlasts(history, 10 * SECOND));
    assert_true(read_outer(history, 2, 11 * SECOND));
    assert_true(outer_history_outlasts(history, 11 * SECOND));
}

static void outer_frames_that_keep_changing_are_never_trusted(void **state)
{
    struct outer_history *history = &((struct scene *)*state)->history.outer;
    for (uint64_t i = 1; i < 200; i++) {
        bool confirmed = read_outer(history, i / 2 % 2, i * MILLISECOND);
        assert_false(i > 32 && confirmed);
    }
}

int main(void)
{
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        SCENE_TEST(stack_within_its_copy_is_proven),
        SCENE_TEST(rest_of_a_deep_stack_is_read_live_and_marked),
        SCENE_TEST(changed_anchor_truncates),
        SCENE_TEST(later_sample_above_the_anchors_truncates),
        SCENE_TEST(thread_that_worked_on_needs_frames_that_were_seen_to_stay),
        SCENE_TEST(copy_without_a_return_address_is_not_continued),
        SCENE_TEST(word_that_follows_no_call_is_no_caller),
        SCENE_TEST(unchanged_outer_frames_are_not_walked_again),
        SCENE_TEST(one_changed_word_near_the_root_is_noticed),
        SCENE_TEST(outer_frames_are_doubted_only_when_they_change),
        SCENE_TEST(frames_that_changed_long_ago_have_yet_to_be_seen_to_stay),
        SCENE_TEST(outer_frames_that_keep_changing_are_never_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
