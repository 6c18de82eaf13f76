#include "profile/story.h"

#include <elf.h>

#include "query/annotate/annotation.h"

#define OUTER 1
#define INNER 2
#define CODE_SIZE 256

struct fixture {
    struct story story;
    struct query query;
    struct selection selection;
    struct annotate_options options;
    struct annotations annotations;
};

static void start(struct fixture *fixture, const char *file)
{
    *fixture = (struct fixture){.options.limit = 1};
    struct story *story = &fixture->story;
    story_start(story);
    story->profile.details.wanted = true;
    story_add(story, RECORD_FUNCTION, .function = {.id = OUTER, .name = "outer", .file = file});
    story_add(story, RECORD_FUNCTION, .function = {.id = INNER, .name = "inner"});
    story_add(story, RECORD_CODE, .code = {.id = 1, .function = OUTER, .size = CODE_SIZE});
}

static void add_bytes(struct fixture *fixture, uint32_t offset, uint32_t sampled,
                      struct byte_span bytes)
{
    story_add(&fixture->story, RECORD_CODE_BYTES,
              .code_bytes = {1, EM_X86_64, bytes, offset, sampled});
}

#define BYTES(text) ((struct byte_span){(const uint8_t *)(text), sizeof(text) - 1})

/* Its id is the offset plus 1. With `inlined`, that function is inlined there. */
static uint32_t add_location(struct fixture *fixture, uint32_t offset, uint32_t line,
                             uint32_t inlined)
{
    struct scope scopes[] = {{OUTER, line, NULL}, {inlined, 1, NULL}};
    story_add(
        &fixture->story, RECORD_LOCATION,
        .location = {
            .id = offset + 1, .code = 1, .address = offset, .scopes = {scopes, 1 + !!inlined}});
    return offset + 1;
}

#define add_sample(fixture, ...) \
    story_sample(&(fixture)->story, 1, 1, story_stack(&(fixture)->story, __VA_ARGS__))

static const struct annotation *annotate(struct fixture *fixture, const char *pattern)
{
    story_end(&fixture->story);
    fixture->options.pattern = pattern;
    assert_ok(selection_make(&fixture->story.profile, &fixture->query, &fixture->selection));
    assert_ok(annotations_make(&fixture->selection, &fixture->options, &fixture->annotations));
    return fixture->annotations.all.items;
}

static void finish(struct fixture *fixture)
{
    annotations_free(&fixture->annotations);
    selection_free(&fixture->selection);
    story_free(&fixture->story);
}

/* Each as OFFSET[?] TEXT SELF/TOTAL; */
static void assert_rows(const struct annotation *annotation, const char *expected)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    vector_each (row, &annotation->listings.items[0].rows) {
        const struct decoded_instruction *instruction = row->instruction;
        buffer_add_format(&text, "%d%s %s %d/%d; ", (int)row->offset,
                          instruction && instruction->is_guess ? "?" : "",
                          instruction ? instruction->text : "-", (int)row->cost.self,
                          (int)row->cost.total);
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void excerpt_is_decoded_only_from_a_known_start(void **state)
{
    (void)state;
    struct fixture fixture;
    start(&fixture, "");
    /* From their first byte, both would read as a `mov`. The last instruction is cut off. */
    add_bytes(&fixture, 100, 102, BYTES("\xb8\x00\x31\xc0\x90\xe8\x00"));
    add_bytes(&fixture, 200, 0, BYTES("\xb8\x00\x31\xc0\x90\x90"));
    add_sample(&fixture, add_location(&fixture, 102, 1, 0));
    add_sample(&fixture, add_location(&fixture, 202, 1, 0));
    assert_rows(annotate(&fixture, "outer"), "102 xor eax, eax 1/1; 104 nop 0/0; 202 - 1/1; ");
    finish(&fixture);
}

static void data_among_instructions_is_a_guess_and_hides_none(void **state)
{
    (void)state;
    struct fixture fixture;
    start(&fixture, "");
    add_bytes(&fixture, 0, 0, BYTES("\xeb\x02\x90\xb8"));
    add_bytes(&fixture, 3, 0, BYTES("\xb8\x31\xc0\xff\xe0\x90\xc3"));
    add_sample(&fixture, add_location(&fixture, 9, 1, 0));
    assert_rows(annotate(&fixture, "outer"), "0 jmp +0x4 0/0; 2? nop 0/0; 4 xor eax, eax 0/0; "
                                             "6 jmp rax 0/0; 8? nop 0/0; 9 ret 1/1; ");
    finish(&fixture);
}

static void recursion_counts_once_at_a_line_and_at_a_call(void **state)
{
    (void)state;
    struct fixture fixture;
    start(&fixture, "");
    add_bytes(&fixture, 0, 0, BYTES("\xe8\xfb\xff\xff\xff\xc3"));
    story_add(&fixture.story, RECORD_CODE_TARGET, .code_target = {.code = 1, .name = "outer"});
    uint32_t before = add_location(&fixture, 0, 7, 0);
    uint32_t call = add_location(&fixture, 4, 7, 0);
    uint32_t end = add_location(&fixture, 5, 8, OUTER);
    add_sample(&fixture, call, call, before);
    add_sample(&fixture, call, call, end);
    add_sample(&fixture, end);
    const struct annotation *annotation = annotate(&fixture, "outer");
    assert_rows(annotation, "0 call outer 1/2; 5 ret 2/2; ");
    assert_int_equal(annotation->cost.total, 3);
    const struct annotated_line *line = &annotation->files.items[0].lines.items[1];
    assert_int_equal(line->line, 7);
    assert_int_equal(line->cost.self, 1);
    assert_int_equal(line->cost.total, 2);
    finish(&fixture);
}

static void inlined_function_gets_its_part_of_the_host(void **state)
{
    (void)state;
    struct fixture fixture;
    start(&fixture, "");
    add_bytes(&fixture, 0, 0, BYTES("\x90\x31\xc0\x90\xc3"));
    struct scope scopes[] = {{OUTER, 3, NULL}, {INNER, 1, NULL}};
    story_add(&fixture.story, RECORD_CODE_LINE, .code_line = {1, 1, 3, {scopes, 2}});
    add_sample(&fixture, add_location(&fixture, 0, 2, 0));
    add_sample(&fixture, add_location(&fixture, 3, 3, INNER));
    const struct annotation *annotation = annotate(&fixture, "inner");
    assert_true(annotation->listings.items[0].is_inlined);
    assert_rows(annotation, "1 xor eax, eax 0/0; 3 nop 1/1; ");
    finish(&fixture);
}

static void bytes_beyond_their_code_are_dropped(void **state)
{
    (void)state;
    struct fixture fixture;
    start(&fixture, "");
    add_bytes(&fixture, CODE_SIZE - 1, CODE_SIZE - 1, BYTES("\x90\x90"));
    add_bytes(&fixture, UINT32_MAX, UINT32_MAX, BYTES("\x90\x90"));
    add_sample(&fixture, add_location(&fixture, CODE_SIZE, 1, 0));
    assert_rows(annotate(&fixture, "outer"), "255 nop 0/0; 256 - 1/1; ");
    finish(&fixture);
}

static void only_regular_text_files_are_source(void **state)
{
    (void)state;
    const char *const paths[] = {"/dev/zero", "/", "/proc/self/status", "/proc/self/exe"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct fixture fixture;
        start(&fixture, paths[i]);
        add_sample(&fixture, add_location(&fixture, 0, UINT32_MAX, 0));
        const struct source_file *source = annotate(&fixture, NULL)->files.items[0].source;
        assert_int_equal(source->state, SOURCE_MISSING);
        assert_non_null(source->trouble);
        finish(&fixture);
    }
}

static void source_without_a_hash_is_judged_by_its_age(void **state)
{
    (void)state;
    for (int is_late = 0; is_late < 2; is_late++) {
        struct fixture fixture;
        start(&fixture, SOURCE_DIR "/CMakeLists.txt");
        story_add(&fixture.story, RECORD_RUN, .run = {.wall_time = is_late ? INT64_MAX : 1});
        add_sample(&fixture, add_location(&fixture, 0, 1, 0));
        assert_int_equal(annotate(&fixture, NULL)->files.items[0].source->state,
                         is_late ? SOURCE_UNCHECKED : SOURCE_NEWER);
        finish(&fixture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(excerpt_is_decoded_only_from_a_known_start),
        cmocka_unit_test(data_among_instructions_is_a_guess_and_hides_none),
        cmocka_unit_test(recursion_counts_once_at_a_line_and_at_a_call),
        cmocka_unit_test(inlined_function_gets_its_part_of_the_host),
        cmocka_unit_test(bytes_beyond_their_code_are_dropped),
        cmocka_unit_test(only_regular_text_files_are_source),
        cmocka_unit_test(source_without_a_hash_is_judged_by_its_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
