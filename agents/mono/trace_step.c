#include "trace_step.h"

#include <string.h>

#include "trace_names.h"
#include "trace_native.h"

#define CHECKED_SITES (1 << 16)
#define PROBES 4
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Mono's allocators take far less stack than this, and a throw far more. */
#define NEAR_WORDS 64

#define NOT_SAVED UINT16_MAX

/* x86-64 from here on. Distances are in words, from the frame's stack pointer. */
union step {
    struct {
        uint32_t return_at;
        uint16_t rbp_at;
        bool has_frame_pointer;
    };
    uint64_t bits;
};

struct position {
    const uintptr_t *slot; /* of the return address into the frame */
    const uintptr_t *rbp;  /* in that frame; NULL if unknown */
};

static bool skip(const uint8_t **code, const char *bytes)
{
    size_t length = strlen(bytes);
    bool is_there = memcmp(*code, bytes, length) == 0;
    *code += is_there ? length : 0;
    return is_there;
}

static uint32_t take_words(const uint8_t **code, size_t size)
{
    uint32_t bytes = 0;
    memcpy(&bytes, *code, size);
    *code += size;
    return bytes / sizeof(uintptr_t);
}

/* mov [rsp + offset], register; by the ModRM byte of its form without an offset. */
static uint32_t take_save(const uint8_t **code, uint8_t modrm)
{
    static const size_t offset_sizes[] = {0, 1, 4};
    for (unsigned mode = 0; mode < sizeof offset_sizes / sizeof *offset_sizes; mode++) {
        if (skip(code, (char[]){'\x48', '\x89', (char)(mode << 6 | modrm), '\x24', 0}))
            return take_words(code, offset_sizes[mode]);
    }
    return NOT_SAVED;
}

/*
 * Mono makes a frame with one subtraction, and then saves rbx and rbp if it uses them. A wrapper of
 * native code starts by saving rsp and rbp.
 */
static bool read_prologue(const uint8_t *code, union step *step)
{
    enum {
        SAVE_RBX = 0x1c,
        SAVE_RSP = 0x24,
        SAVE_RBP = 0x2c
    };
    step->has_frame_pointer = skip(&code, "\x55\x48\x8b\xec"); /* push rbp; mov rbp, rsp */
    uint32_t size = skip(&code, "\x48\x83\xec")   ? take_words(&code, 1) /* sub rsp, size */
                    : skip(&code, "\x48\x81\xec") ? take_words(&code, 4)
                                                  : 0;
    if (size >= NOT_SAVED)
        return false;
    step->return_at = size + step->has_frame_pointer;
    take_save(&code, SAVE_RSP);
    take_save(&code, SAVE_RBX);
    step->rbp_at = step->has_frame_pointer ? size : take_save(&code, SAVE_RBP);
    return step->return_at > 0 && (step->rbp_at == NOT_SAVED || step->rbp_at < step->return_at);
}

/*
 * A frame with a frame pointer may have moved its stack pointer, for stackalloc or a finally block.
 * The first is the wrapper of a native call, which does not, and whose rbp is lost.
 */
static inline bool take_step(struct position *at, union step step, bool is_first,
                             const uintptr_t *limit)
{
    const uintptr_t *sp = at->slot + 1;
    if (step.has_frame_pointer && !is_first) {
        if (at->rbp < sp || at->rbp >= limit - 1)
            return false;
        *at = (struct position){at->rbp + 1, pointer_of(*at->rbp)};
        return true;
    }
    if (sp + step.return_at >= limit)
        return false;
    at->slot = sp + step.return_at;
    if (step.rbp_at != NOT_SAVED)
        at->rbp = pointer_of(sp[step.rbp_at]);
    return true;
}

static struct trace_site *_Atomic *probes_of(struct tracer *tracer, uintptr_t return_address)
{
    return &tracer->checked_sites[(return_address * GOLDEN_RATIO >> 32) % CHECKED_SITES];
}

static struct trace_site *find_checked(struct tracer *tracer, uintptr_t address, uint32_t epoch)
{
    struct trace_site *_Atomic *probes = probes_of(tracer, address);
    for (size_t i = 0; i < PROBES; i++) {
        struct trace_site *site = atomic_load(&probes[i]);
        if (site && site->return_address == address && site->checked_epoch == epoch)
            return site;
    }
    return NULL;
}

static void add_checked(struct tracer *tracer, struct trace_site *site, union step step,
                        uint32_t epoch)
{
    if (find_checked(tracer, site->return_address, epoch) == site)
        return;
    struct trace_site *_Atomic *probes = probes_of(tracer, site->return_address);
    size_t i = 0;
    for (; i < PROBES - 1; i++) {
        struct trace_site *other = atomic_load(&probes[i]);
        if (!other || other->checked_epoch != epoch)
            break;
    }
    atomic_store(&site->step, step.bits);
    atomic_store(&site->checked_epoch, epoch);
    atomic_store(&probes[i], site);
}

bool trace_steps_walk(struct tracer *tracer, struct trace_frames *frames,
                      const uintptr_t *return_slot)
{
    const uintptr_t *root = frames->root_slot;
    uint32_t epoch = atomic_load(&tracer->code_epoch) + 1;
    struct position at = {native_steps_skip(&tracer->native_steps, return_slot, root), NULL};
    uint32_t count = 0;
    while (at.slot < root && count < TRACE_DEPTH_MOST) {
        struct trace_site *site = find_checked(tracer, *at.slot, epoch);
        if (!site || !take_step(&at, (union step){.bits = site->step}, count == 0, root + 1))
            return false;
        frames->sites[count++] = site;
    }
    frames->count = count;
    frames->is_truncated = false;
    return at.slot == root && *root == frames->root_return;
}

/* Follows Mono's frames from `slot`. Gives where the outermost returns, or NULL on any difference.
 */
static const uintptr_t *retrace(struct tracer *tracer, const struct trace_frames *frames,
                                const uintptr_t *slot)
{
    uint32_t epoch = atomic_load(&tracer->code_epoch) + 1;
    struct position at = {slot, NULL};
    if (slot >= frames->limit || *slot != frames->sites[0]->return_address)
        return NULL;
    for (uint32_t i = 0; i < frames->count; i++) {
        struct trace_site *site = frames->sites[i];
        union step step = {.bits = site->checked_epoch == epoch ? site->step : 0};
        if ((!step.bits && !read_prologue(site->code, &step)) ||
            !take_step(&at, step, i == 0, frames->limit) ||
            (i + 1 < frames->count && *at.slot != frames->sites[i + 1]->return_address))
            return NULL;
        add_checked(tracer, site, step, epoch);
    }
    return at.slot;
}

bool trace_steps_start_near(const struct trace_frames *frames, const uintptr_t *return_slot)
{
    for (size_t i = 0; frames->count && i < NEAR_WORDS && return_slot + i < frames->limit; i++) {
        if (return_slot[i] == frames->sites[0]->return_address)
            return true;
    }
    return false;
}

void trace_steps_learn(struct tracer *tracer, struct trace_frames *frames,
                       const uintptr_t *return_slot)
{
    if (!tracer->checked_sites || frames->is_truncated ||
        !trace_steps_start_near(frames, return_slot) || !frames->sites[0]->method->is_wrapper)
        return;
    uintptr_t wrapper_return = frames->sites[0]->return_address;
    const uintptr_t *slot = native_steps_skip(&tracer->native_steps, return_slot, frames->limit);
    if (slot < frames->limit && *slot != wrapper_return &&
        !pair_table_find(&tracer->native_steps, *slot, 0))
        native_steps_learn(&tracer->native_steps, return_slot, wrapper_return);
    const uintptr_t *root = retrace(tracer, frames, slot);
    if (root) {
        frames->root_slot = root;
        frames->root_return = *root;
    }
}

/* Mono says so before it frees the code. */
static void on_code_freed(MonoProfiler *profiler, const mono_byte *chunk)
{
    (void)chunk;
    tracer_of(profiler)->code_epoch++;
}

void trace_steps_start(struct tracer *tracer)
{
    tracer->checked_sites = pages_new((CHECKED_SITES + PROBES) * sizeof *tracer->checked_sites);
    mono_profiler_set_jit_chunk_destroyed_callback(tracer->handle, on_code_freed);
}
