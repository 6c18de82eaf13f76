#include "profile/story.h"

#include <elf.h>
#include <string.h>

#include "output/export/elf.h"

#define CODE_BYTES 16

static void add_code(struct story *story, uint32_t id, const char *bytes, uint64_t offset)
{
    story_native(story, id, "function");
    story_add(story, RECORD_CODE, .code = {id, 0, 1, id, (uint64_t)id * CODE_BYTES, CODE_BYTES});
    story_add(
        story, RECORD_CODE_BYTES,
        .code_bytes = {id, EM_X86_64, {(const uint8_t *)bytes, strlen(bytes)}, .offset = offset});
}

static void only_whole_code_gives_its_bytes(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story.profile.details.wanted = true;
    add_code(&story, 1, "its start", 0);
    add_code(&story, 2, "all of its bytes", 0);
    add_code(&story, 3, "its middle", 2);
    story_end(&story);
    struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story.profile, &query, &selection));
    struct view view = {.selection = &selection};

    AUTO_FREE char *file = NULL;
    size_t size;
    FILE *out = open_memstream(&file, &size);
    elf_exporter.write(out, &view, &(struct export_options){0});
    fclose(out);
    static const uint32_t types[] = {SHT_NOBITS, SHT_PROGBITS, SHT_NOBITS};
    const Elf64_Shdr *sections = (const void *)(file + ((const Elf64_Ehdr *)file)->e_shoff);
    for (size_t i = 1; i <= COUNT_OF(types); i++) {
        assert_int_equal(sections[i].sh_type, types[i - 1]);
        assert_int_equal(sections[i].sh_addr, i * CODE_BYTES);
        assert_int_equal(sections[i].sh_size, CODE_BYTES);
    }
    assert_memory_equal(file + sections[2].sh_offset, "all of its bytes", CODE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_whole_code_gives_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
