#include "testing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/dotnet/method_event.h"
#include "runtime/dotnet/methods.h"

#define ADD(buffer, type, value) buffer_add(buffer, &(type){value}, sizeof(type))
#define TIER1 (METHOD_IS_JITTED | 4 << 7)
#define MODULE 0x70
#define ASSEMBLY 0x80
#define IMAGE_BYTES 4096
#define PE_AT 0x80
#define TABLE_AT 0x400

enum {
    LOADED = 143,
    UNLOADED = 144,
    MODULE_GONE = 153,
    SOUGHT = 159,
    LISTED = RUNDOWN_EVENT | 144,
    MODULE_LISTED = RUNDOWN_EVENT | 154,
    ASSEMBLY_LISTED = RUNDOWN_EVENT | 156
};

struct scene {
    struct process process;
    struct runtime_host host;
    struct dotnet_methods *methods;
    struct buffer payload;
    struct buffer story;
    uint64_t time;
};

static void take_code(void *context, const struct code_event *event)
{
    struct buffer *story = context;
    struct code *code = event->code;
    if (!code) {
        buffer_add_format(story, "unload %" PRIx64 "\n", event->address);
        return;
    }
    buffer_add_format(story, "%u %s!%s %s%s\n", code->size, code->function.module,
                      code->function.name, code->compiler ? code->compiler : "-",
                      code->flags & CODE_COUNTED ? " counted" : "");
    code_release(code);
}

static int set_up(void **state)
{
    struct scene *scene = *state = allocate_zeroed(1, sizeof *scene);
    scene->process = (struct process){.pid = getpid(), .memory = memory_of_process(getpid())};
    scene->host =
        (struct runtime_host){.process = &scene->process, .code = {take_code, &scene->story}};
    scene->methods = dotnet_methods_new(&scene->host, true);
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    dotnet_methods_free(scene->methods);
    buffer_free(&scene->payload);
    buffer_free(&scene->story);
    free(scene);
    return 0;
}

static void add_utf16(struct buffer *out, const char *text)
{
    do
        ADD(out, uint16_t, (uint8_t)*text);
    while (*text++);
}

/* Each event comes cut short at every length first, which must tell nothing. */
static void tell(struct scene *scene, uint32_t id)
{
    scene->time++;
    for (size_t size = 0; size <= scene->payload.size; size++) {
        struct nettrace_event event = {
            .id = id, .time = scene->time, .payload = cursor_over(scene->payload.bytes, size)};
        dotnet_methods_take(scene->methods, &event);
    }
    scene->payload.size = 0;
}

static void add_names(struct scene *scene, const char *name)
{
    add_utf16(&scene->payload, "N.Box`1[System.Int32]");
    add_utf16(&scene->payload, name);
    add_utf16(&scene->payload, "instance class [Other]T  (int32)");
}

static void tell_method(struct scene *scene, uint32_t id, const char *name, uint32_t flags)
{
    buffer_add(&scene->payload, (uint64_t[]){1, MODULE, 0x1000}, 3 * sizeof(uint64_t));
    buffer_add(&scene->payload, (uint32_t[]){64, 0, flags}, 3 * sizeof(uint32_t));
    add_names(scene, name);
    tell(scene, id);
}

static void tell_assembly(struct scene *scene)
{
    buffer_add(&scene->payload, (uint64_t[]){MODULE, ASSEMBLY}, 2 * sizeof(uint64_t));
    tell(scene, MODULE_LISTED);
    buffer_add(&scene->payload, (uint64_t[]){ASSEMBLY, 0, 0}, 3 * sizeof(uint64_t));
    ADD(&scene->payload, uint32_t, 0);
    add_utf16(&scene->payload, "Shop, Version=1.0.0.0");
    tell(scene, ASSEMBLY_LISTED);
}

static void tell_entry_point(struct scene *scene, const char *name, const uint8_t *address)
{
    ADD(&scene->payload, uint64_t, 1);
    add_names(scene, name);
    ADD(&scene->payload, uint64_t, (uintptr_t)address);
    tell(scene, SOUGHT);
}

static void a_method_waits_for_its_assembly_and_counts_only_if_new(void **state)
{
    struct scene *scene = *state;
    tell_method(scene, LISTED, "Old", TIER1);
    tell_method(scene, LISTED, "Ready", 0);
    dotnet_methods_settle(scene->methods, 0);
    assert_int_equal(scene->story.size, 0);
    tell_assembly(scene);
    dotnet_methods_settle(scene->methods, 0);
    tell_method(scene, LOADED, "New", TIER1);
    tell_method(scene, LOADED, "@JumpStub", METHOD_IS_HELPER);
    tell_method(scene, UNLOADED, "New", TIER1);
    assert_string_equal(buffer_text(&scene->story), "64 Shop!N.Box<int>.Old Tier1\n"
                                                    "64 Shop!N.Box<int>.Ready ReadyToRun\n"
                                                    "64 Shop!N.Box<int>.New Tier1 counted\n"
                                                    "64 coreclr![stub] JumpStub -\n"
                                                    "unload 1000\n");
}

static void a_reused_module_id_does_not_give_the_old_assembly(void **state)
{
    struct scene *scene = *state;
    tell_assembly(scene);
    ADD(&scene->payload, uint64_t, MODULE);
    tell(scene, MODULE_GONE);
    tell_method(scene, LOADED, "New", TIER1);
    dotnet_methods_settle(scene->methods, UINT64_MAX);
    assert_string_equal(buffer_text(&scene->story), "64 !N.Box<int>.New Tier1 counted\n");
}

static uint8_t *map_image(const char *path)
{
    static const uint32_t table[] = {0x800, 0x820, 0, 0x820, 0x830, 0, 0x900, 2 * IMAGE_BYTES, 0};
    uint8_t image[IMAGE_BYTES] = {'M', 'Z', [0x3c] = PE_AT, [PE_AT] = 'P', 'E', [PE_AT + 24] = 0x0b,
                                  0x02};
    memcpy(image + PE_AT + 24 + 136, (uint32_t[]){TABLE_AT, sizeof table}, 2 * sizeof(uint32_t));
    memcpy(image + TABLE_AT, table, sizeof table);
    AUTO_CLOSE int file = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    assert_true(file_write_all(file, image, sizeof image));
    return mmap(NULL, sizeof image, PROT_READ, MAP_PRIVATE, file, 0);
}

static void an_entry_point_gets_its_size_from_its_image_or_no_name(void **state)
{
    struct scene *scene = *state;
    char folder[] = "/tmp/jitsight-image-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = text_format("%s/Shop.Core.dll", folder);
    uint8_t *image = map_image(path);
    tell_entry_point(scene, "First", image + 0x800);
    tell_entry_point(scene, "Second", image + 0x820);
    tell_entry_point(scene, "Within", image + 0x810);
    tell_entry_point(scene, "Before", image + 0x700);
    tell_entry_point(scene, "TooLong", image + 0x900);
    tell_entry_point(scene, "NotFound", NULL);
    tell_entry_point(scene, "NoImage", (uint8_t *)scene);
    munmap(image, IMAGE_BYTES);
    unlink(path);
    rmdir(folder);
    assert_string_equal(buffer_text(&scene->story), "32 Shop.Core!N.Box<int>.First ReadyToRun\n"
                                                    "16 Shop.Core!N.Box<int>.Second ReadyToRun\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_method_waits_for_its_assembly_and_counts_only_if_new),
        TEST(a_reused_module_id_does_not_give_the_old_assembly),
        TEST(an_entry_point_gets_its_size_from_its_image_or_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
