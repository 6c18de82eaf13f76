#include "query/histogram/hits.h"

#include "query/histogram/placements.h"
#include "query/histogram/symbols.h"
#include "query/pattern.h"
#include "query/sample_runs.h"

/* Our recordings give offsets into the kernel's functions. No kernel itself lies so low. */
#define KERNEL_OFFSET_LIMIT (UINT64_C(1) << 24)

struct finder {
    struct histogram *histogram;
    const struct profile *profile;
    struct hits *hits;
    bool is_narrowed; /* to a module or a function */
    uint32_t process;
    uint64_t *weights; /* by process */
    uint32_t *frames;  /* by group: the physical frame of its innermost one; 0 if not asked for */
    bool *is_timed;    /* by group: its address depends on the time */
    struct placements placements;
    struct symbol_chooser symbols;
    struct interner space_keys;
    struct interner hit_keys;
};

/* Where a frame is shown. */
struct site {
    struct address_space space;
    uint64_t address;
    bool varies;
    bool is_omitted;
    enum omission omission;
};

/* An inlined function matches too: its instructions are in another's code. */
static void choose_frames(struct finder *finder, const bool *modules, const bool *functions)
{
    const struct profile *profile = finder->profile;
    AUTO_FREE uint32_t *physical = allocate_zeroed(profile->stacks.count, sizeof *physical);
    AUTO_FREE bool *matches = allocate_zeroed(profile->stacks.count, sizeof *matches);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        const struct profile_frame *frame = &profile->frames.items[stack.frame];
        bool is_inlined = frame->inline_depth && stack.parent;
        physical[i] = is_inlined ? physical[stack.parent] : stack.frame;
        matches[i] =
            (is_inlined && matches[stack.parent]) ||
            ((!modules || modules[frame->function]) && (!functions || functions[frame->function]));
    }
    const struct selection *selection = finder->histogram->selection;
    for (size_t i = 0; i < selection->groups.count; i++) {
        uint32_t stack = selection->groups.items[i].stack;
        finder->frames[i] = matches[stack] ? physical[stack] : 0;
    }
}

static uint32_t process_of(const struct finder *finder, size_t group)
{
    const struct selection *selection = finder->histogram->selection;
    uint32_t thread = selection_context(selection, &selection->groups.items[group])->thread;
    return finder->profile->threads.items[thread].process;
}

static struct site omitted(enum omission omission)
{
    return (struct site){.is_omitted = true, .omission = omission};
}

static struct site site_in_process(const struct finder *finder, uint32_t process, uint64_t address,
                                   bool varies)
{
    return (struct site){.space = {SPACE_PROCESS, finder->profile->processes.items[process].name},
                         .address = address,
                         .varies = varies};
}

static struct site site_in_module(const struct finder *finder, const struct profile_frame *frame,
                                  uint32_t process, uint64_t time)
{
    const struct profile *profile = finder->profile;
    const char *module = profile->functions.items[frame->function].module;
    uint64_t address = profile->code.items[frame->code].address + frame->address;
    struct shift shift = placements_of_module(&finder->placements, process, module, address, time);
    if (shift.is_known && !finder->is_narrowed)
        return site_in_process(finder, process, address + shift.distance, shift.varies);
    struct site site = {.space = {SPACE_FILE, module}, .address = address, .varies = shift.varies};
    if (shift.is_known || frame->code)
        return site;
    /* Code that we could not name, in no file that we could read. */
    if (finder->placements.has_mappings[process])
        return site_in_process(finder, process, address, shift.varies);
    site.space.kind = SPACE_IMPORTED;
    return site;
}

static struct site find_site(const struct finder *finder, size_t group, uint64_t time)
{
    const struct profile *profile = finder->profile;
    const struct profile_frame *frame = &profile->frames.items[finder->frames[group]];
    const struct profile_code *code = &profile->code.items[frame->code];
    const struct profile_function *function = &profile->functions.items[frame->function];
    uint32_t process = process_of(finder, group);
    bool is_kernel_offset = frame->tier == TIER_KERNEL && !frame->code &&
                            frame->address < KERNEL_OFFSET_LIMIT &&
                            (frame->address || finder->placements.has_mappings[process]);
    if (is_kernel_offset || code->flags & CODE_RECORD_BYTECODE) {
        if (!finder->is_narrowed || function->flags & FUNCTION_UNKNOWN)
            return omitted(is_kernel_offset ? OMITTED_KERNEL : OMITTED_BYTECODE);
        return (struct site){.space = {SPACE_OFFSETS, function->shown_name},
                             .address = frame->address};
    }
    if (!frame->code && !frame->address)
        return omitted(OMITTED_NO_ADDRESS);
    if (!code->process)
        return site_in_module(finder, frame, process, time);
    struct shift shift = placements_of_code(&finder->placements, frame->code, time);
    return site_in_process(finder, process, shift.distance + frame->address, shift.varies);
}

/* A file's addresses mean the same in every process, so there all processes add up. */
static bool is_of_one_process(const struct finder *finder, const struct site *site)
{
    return !finder->is_narrowed || (!site->is_omitted && (site->space.kind == SPACE_PROCESS ||
                                                          site->space.kind == SPACE_IMPORTED));
}

static bool is_in_range(const struct histogram_request *request, uint64_t address)
{
    return !request->high || (address >= request->low && address < request->high);
}

/* The process with most in the range is chosen. */
static void weigh_process(struct finder *finder, size_t group, uint64_t time, uint64_t weight)
{
    struct histogram *histogram = finder->histogram;
    struct site site = find_site(finder, group, time);
    if (site.is_omitted || !is_of_one_process(finder, &site))
        return;
    uint32_t process = process_of(finder, group);
    if (is_in_range(&histogram->request, site.address))
        finder->weights[process] += weight;
    if (!histogram->process || finder->weights[process] > finder->weights[finder->process]) {
        finder->process = process;
        histogram->process = &finder->profile->processes.items[process];
    }
}

static uint32_t add_space(struct finder *finder, struct address_space space)
{
    uintptr_t key[] = {space.kind, (uintptr_t)space.name};
    bool added;
    uint32_t number = interner_add(&finder->space_keys, key, sizeof key, &added);
    if (added)
        vector_push(&finder->histogram->spaces, space);
    return number - 1;
}

static void add_hit(struct finder *finder, size_t group, uint64_t time, uint64_t weight)
{
    struct histogram *histogram = finder->histogram;
    struct site site = find_site(finder, group, time);
    if (histogram->process && is_of_one_process(finder, &site) &&
        process_of(finder, group) != finder->process)
        site = omitted(OMITTED_OTHER_PROCESS);
    else if (!site.is_omitted && !is_in_range(&histogram->request, site.address))
        site = omitted(OMITTED_OUT_OF_RANGE);
    if (site.is_omitted || !weight) {
        histogram->omitted[site.omission] += weight;
        return;
    }
    struct hit hit = {.address = site.address, .space = add_space(finder, site.space)};
    hit.symbol =
        symbol_chooser_find(&finder->symbols, &finder->profile->frames.items[finder->frames[group]],
                            hit.space, hit.address);
    bool added;
    uint32_t number = interner_add(&finder->hit_keys, &hit, offsetof(struct hit, weight), &added);
    if (added)
        vector_push(&finder->hits->all, hit);
    finder->hits->all.items[number - 1].weight += weight;
}

struct visit {
    struct finder *finder;
    void (*use)(struct finder *finder, size_t group, uint64_t time, uint64_t weight);
};

static void visit_timed_run(const struct selected_run *run, void *context)
{
    const struct visit *visit = context;
    if (visit->finder->is_timed[run->group])
        visit->use(visit->finder, run->group, run->time, run->count * run->weight);
}

/* Whole groups where that will do, and otherwise their samples. */
static void visit_samples(struct visit visit)
{
    struct finder *finder = visit.finder;
    const struct selection *selection = finder->histogram->selection;
    bool needs_times = false;
    for (size_t i = 0; i < selection->groups.count; i++) {
        if (!finder->frames[i])
            continue;
        finder->is_timed[i] = find_site(finder, i, 0).varies;
        needs_times |= finder->is_timed[i];
        if (!finder->is_timed[i])
            visit.use(finder, i, 0, selection->groups.items[i].weight);
    }
    if (needs_times)
        selected_runs_each(selection, visit_timed_run, &visit);
}

struct error *hits_find(struct histogram *histogram, struct hits *hits)
{
    *hits = (struct hits){0};
    const struct histogram_request *request = &histogram->request;
    const struct profile *profile = histogram->selection->profile;
    AUTO_FREE bool *modules = NULL;
    AUTO_FREE bool *functions = NULL;
    if (request->module)
        TRY(pattern_choose(request->module, PATTERN_MODULE, profile, &modules));
    if (request->function)
        TRY(pattern_choose(request->function, PATTERN_FUNCTION, profile, &functions));
    size_t group_count = histogram->selection->groups.count + 1;
    AUTO_FREE uint32_t *frames = allocate_zeroed(group_count, sizeof *frames);
    AUTO_FREE bool *is_timed = allocate_zeroed(group_count, sizeof *is_timed);
    AUTO_FREE uint64_t *weights = allocate_zeroed(profile->processes.count, sizeof *weights);
    struct finder finder = {.histogram = histogram,
                            .profile = profile,
                            .hits = hits,
                            .is_narrowed = request->module || request->function,
                            .weights = weights,
                            .frames = frames,
                            .is_timed = is_timed};
    placements_make(profile, &finder.placements);
    symbol_chooser_init(&finder.symbols, histogram);
    choose_frames(&finder, modules, functions);
    visit_samples((struct visit){&finder, weigh_process});
    visit_samples((struct visit){&finder, add_hit});
    placements_free(&finder.placements);
    symbol_chooser_free(&finder.symbols);
    interner_free(&finder.space_keys);
    interner_free(&finder.hit_keys);
    return NULL;
}

void hits_free(struct hits *hits)
{
    vector_free(&hits->all);
}
