/* HotSpot's description of itself, and its code, frames, compilers and counters as read by that. */
#include "base/clock.h"
#include "fuzz.h"
#include "jvm_scene.h"
#include "made_vm.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/threads.h"
#include "walking.h"

#define ROUND_TIME (300 * MILLISECOND)

/* After those of enum jvm_form. */
enum option {
    DAMAGES_DESCRIPTION = JVM_FORMS,
    IS_FORESEEN = 2 * JVM_FORMS,
};

struct scene {
    struct fake fake;
    uint8_t description[DESCRIPTION_BYTES];
    void *state;
    uint64_t round;
};

/* Our own time, so that an input takes the same way in every run, and waits for nothing. */
static uint64_t made_time;

int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!made_time || clock != CLOCK_MONOTONIC)
        return __real_clock_gettime(clock, time);
    made_time += MICROSECOND;
    *time = (struct timespec){made_time / SECOND, made_time % SECOND};
    return 0;
}

/* How threads are found is the matter of fuzz_java_threads. */
__typeof__(threads_list_compilers) __wrap_threads_list_compilers;
size_t __wrap_threads_list_compilers(const struct threads *threads, uint64_t *addresses,
                                     size_t limit)
{
    FUZZ_CHECK(threads && limit);
    addresses[0] = COMPILER_THREAD;
    return 1;
}

static size_t read_scene(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct scene *scene = (const void *)((char *)memory - offsetof(struct process, memory));
    uint64_t offset = address - DESCRIPTION;
    if (offset >= DESCRIPTION_BYTES)
        return read_fake(memory, address, bytes, size);
    return fake_memory_copy(cursor_over(scene->description, DESCRIPTION_BYTES), offset, bytes,
                            size);
}

static void describe(void *state, const struct frame *frame)
{
    struct source_scope scopes[SOURCE_SCOPE_LIMIT];
    struct code_span span;
    size_t count = hotspot_runtime.describe(state, frame->code, frame->offset, scopes, &span);
    FUZZ_CHECK(!count || (span.start <= frame->offset && frame->offset < span.end));
    for (size_t i = 0; i < count; i++)
        fuzz_use_function(scopes[i].function);
}

static void poll_later(struct scene *scene)
{
    made_time += ROUND_TIME;
    jvm_scene_advance(&scene->fake, scene->round++);
    hotspot_runtime.poll(scene->state, clock_now());
}

static void play_round(struct scene *scene, struct cursor in, bool damages_description)
{
    struct fake *fake = &scene->fake;
    uint64_t block = CODE + (uint64_t)(cursor_u8(&in) % BLOCK_COUNT) * BLOCK_BYTES;
    put(fake, REGISTERS, X86_PC, block + BODY + cursor_u8(&in) % BODY);
    bool is_polled_twice = cursor_u8(&in) % 2;
    if (damages_description)
        fuzz_damage(scene->description, DESCRIPTION_BYTES, DESCRIPTION, in);
    else
        fuzz_damage(fake->bytes, CODE_LIMIT, 0, in);
    poll_later(scene);
    if (is_polled_twice)
        poll_later(scene);
    CLEANUP(fuzz_walker_free)
    struct fuzz_walker walker = {.request = {.process = &fake->process,
                                             .step = hotspot_runtime.step,
                                             .context = scene->state}};
    struct registers registers = fuzz_registers(fake->bytes + REGISTERS);
    struct unwind_result result =
        fuzz_walk(&walker, &registers, fake->bytes + STACK, STACK_WORDS * WORD);
    for (size_t i = 0; i < result.frame_count; i++) {
        if (result.frames[i].code)
            describe(scene->state, &result.frames[i]);
    }
}

static struct scene *scene_new(unsigned form)
{
    void *state;
    open_fake(&state);
    struct scene *scene = allocate_zeroed(1, sizeof *scene);
    memcpy(scene->fake.bytes, ((struct fake *)state)->bytes, MEMORY_BYTES);
    close_fake(&state);
    scene->fake.process = (struct process){
        .root = -1, .word_size = WORD, .memory = {.read = read_scene, .pid = FUZZ_PID}};
    scene->fake.host = fuzz_make_host(&scene->fake.process);
    jvm_scene_furnish(&scene->fake, scene->description, form);
    return scene;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct image library = {.path = "libjvm.so"};
    static struct image anonymous = {.path = "//anon"};
    if (!library.binary)
        library.binary = jvm_make_library();
    struct cursor in = cursor_over(bytes, size);
    uint8_t options = cursor_u8(&in);
    made_time = SECOND;
    AUTO_FREE struct scene *scene = scene_new(options % JVM_FORMS);
    struct process *process = &scene->fake.process;
    process_map(process, (struct mapping){CODE, MEMORY_BYTES, .image = &anonymous});
    const struct mapping *mapping =
        process_map(process, (struct mapping){0, SLOT, DESCRIPTION, .image = &library});
    FUZZ_CHECK(hotspot_runtime.recognise(&scene->fake.host, mapping, &scene->state));
    size_t early = cursor_u8(&in);
    if (options & IS_FORESEEN) {
        CLEANUP(outlook_free) struct outlook outlook = {0};
        fuzz_damage(scene->description, DESCRIPTION_BYTES, DESCRIPTION, in);
        hotspot_runtime.foresee(scene->state, &(struct circumstances){0}, &outlook);
    } else {
        play_round(scene, cursor_take(&in, MIN(early, in.left)), options & DAMAGES_DESCRIPTION);
        play_round(scene, in, false);
    }
    hotspot_runtime.close(scene->state);
    process_free(process);
    made_time = 0;
    return 0;
}
