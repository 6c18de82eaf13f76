#include "perf_data/stacks.h"

#include "import/perf_script.h"
#include "record/subject_runtimes.h"
#include "unwind/problems.h"

#define WORD sizeof(uint64_t)

static const struct problem problem_no_chain = {
    PROBLEM_TRUNCATED,
    "perf recorded no callers in user space that we can read",
    "Use `perf record -g`, or `jitsight record`.",
};

static const struct problem problem_long_chain = {
    PROBLEM_TRUNCATED,
    "the stack was deeper than the kernel's limit on call chains",
    "Raise kernel.perf_event_max_stack, or use `jitsight record`.",
};

static const struct problem problem_frame_pointers = {
    PROBLEM_ESTIMATED,
    "perf followed frame pointers, so code that keeps none hides its caller or ends the stack",
    "Use `perf record --call-graph dwarf`, or `jitsight record`.",
};

static const struct problem problem_short_copy = {
    PROBLEM_TRUNCATED,
    "the stack was deeper than perf's copy of it",
    "Use `perf record --call-graph dwarf,65528`, or `jitsight record`.",
};

static const struct problem problem_guest = {
    PROBLEM_UNNAMED,
    "the sample is of a virtual machine or a hypervisor",
    "Record inside the guest.",
};

void past_stacks_init(struct past_stacks *stacks, const struct perf_header *header,
                      struct journal *journal)
{
    *stacks = (struct past_stacks){.header = header,
                                   .journal = journal,
                                   .kernel = {.header = header, .journal = journal},
                                   .unwinder = unwinder_new()};
    source_keeper_init(&stacks->sources, &journal->catalog, KEEP_NO_SOURCE, 0);
    stacks->namer = native_namer_new(&journal->catalog, &stacks->sources);
}

/* False for a return address in no code: what follows it was not read from frames. */
static bool add_user_frame(struct past_stacks *stacks, const struct process *process,
                           uint64_t address)
{
    bool is_caller = stacks->chain.frames.count > 0;
    struct place place = process_locate(process, address - is_caller);
    if (place.code && place.code->flags & CODE_BYTECODE)
        place.code = NULL;
    if (is_caller && !place.mapping && !place.code)
        return false;
    walk_add(&stacks->chain, &place);
    return true;
}

/* Takes the kernel's addresses, and returns those of user space. */
static struct cursor split_chain(struct past_stacks *stacks, const struct perf_sample *sample)
{
    uint64_t context =
        sample->mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    struct cursor rest = sample->chain;
    for (struct cursor in = rest; in.left; rest = in) {
        uint64_t address = cursor_u64(&in);
        if (address >= PERF_CONTEXT_MAX)
            context = address;
        else if (context == PERF_CONTEXT_KERNEL)
            vector_push(&stacks->kernel_addresses, address - (stacks->kernel_addresses.count > 0));
        else
            break;
    }
    return context == PERF_CONTEXT_USER ? rest : (struct cursor){0};
}

/* How many bytes of callers the chain shares with the last, from the outermost inwards. */
static size_t measure_shared(const struct buffer *last, struct cursor chain)
{
    size_t shared = 0;
    while (shared + WORD < MIN(last->size, chain.left) &&
           memcmp(last->bytes + last->size - shared - WORD, chain.at + chain.left - shared - WORD,
                  WORD) == 0)
        shared += WORD;
    return shared;
}

/* Returns how many outer frames it leaves out, since they are those of the thread's last stack. */
static size_t add_user_frames(struct past_stacks *stacks, struct past_thread *thread,
                              struct cursor chain)
{
    const struct process *process = &thread->process->subject->process;
    struct last_chain *last = &thread->last_chain;
    size_t shared = last->epoch == process->epoch ? measure_shared(&last->words, chain) / WORD : 0;
    size_t kept = shared - MIN(shared, last->stray_words);
    struct cursor in = cursor_over(chain.at, chain.left - (kept ? shared * WORD : 0));
    while (in.left) {
        if (!add_user_frame(stacks, process, cursor_u64(&in))) {
            kept = 0;
            break;
        }
    }
    last->epoch = process->epoch;
    last->stray_words = chain.left / WORD - stacks->chain.frames.count - kept;
    last->words.size = 0;
    buffer_add(&last->words, chain.at, chain.left);
    return kept;
}

static struct unwind_result follow_chain(struct past_stacks *stacks, struct past_thread *thread,
                                         const struct perf_event_attr *attributes,
                                         const struct perf_sample *sample)
{
    const struct process *process = &thread->process->subject->process;
    size_t limit = attributes->sample_max_stack ? attributes->sample_max_stack : USUAL_CHAIN_LIMIT;
    struct cursor user = split_chain(stacks, sample);
    size_t kept = add_user_frames(stacks, thread, user);
    const struct problem *problem = &problem_frame_pointers;
    if (stacks->kernel_addresses.count + user.left / WORD == limit)
        problem = &problem_long_chain;
    else if (!user.left && stacks->kernel_addresses.count && !process->mappings.count)
        problem = NULL; /* a thread of the kernel */
    else if (!user.left)
        problem = &problem_no_chain;
    if (sample->mode == PERF_RECORD_MISC_KERNEL && !stacks->kernel_addresses.count)
        vector_push(&stacks->kernel_addresses, sample->address);
    if (sample->mode != PERF_RECORD_MISC_KERNEL && !stacks->chain.frames.count)
        add_user_frame(stacks, process, sample->address);
    return (struct unwind_result){.frames = stacks->chain.frames.items,
                                  .frame_count = stacks->chain.frames.count,
                                  .kept_frames = kept,
                                  .complete = !problem || problem->kind != PROBLEM_TRUNCATED,
                                  .problem = problem};
}

static enum step step_in_runtimes(void *subject, struct walk *walk, const struct place *place)
{
    return subject_step(subject, walk, place);
}

static bool can_unwind(const struct past_stacks *stacks, const struct process *process,
                       const struct perf_sample *sample)
{
    const char *machine = stacks->header->machine;
    /* Within an exec, the registers are still those of the program before. */
    return sample->word_size && machine && (strstr(machine, "86") || strstr(machine, "amd64")) &&
           process_locate(process, sample->registers.value[X86_PC]).mapping;
}

static struct unwind_result unwind(struct past_stacks *stacks, struct past_thread *thread,
                                   const struct perf_sample *sample, uint64_t time)
{
    struct subject *subject = thread->process->subject;
    subject->process.word_size = sample->word_size;
    thread->last_chain.words.size = 0;
    struct unwind_request request = {
        .process = &subject->process,
        .tid = sample->tid,
        .time = time,
        .registers = &sample->registers,
        .stack = sample->stack.at,
        .stack_size = sample->stack.left,
        .history = &thread->history,
        .step = subject->runtimes.count ? step_in_runtimes : NULL,
        .context = subject,
    };
    struct unwind_result walked = unwinder_walk(stacks->unwinder, &request);
    if (walked.outgrew_copy || walked.problem == &problem_copy_unanchored)
        walked.problem = &problem_short_copy;
    return walked;
}

static uint32_t locate_guest(struct past_stacks *stacks)
{
    struct journal *journal = stacks->journal;
    if (!stacks->guest_location) {
        struct location_record location = {.id = journal_new_location(journal),
                                           .problem = journal_problem(journal, &problem_guest)};
        catalog_unknown_location(&journal->catalog, location, "[unknown in a guest]", 0);
        stacks->guest_location = location.id;
    }
    return stacks->guest_location;
}

static struct unwind_result find_locations(struct past_stacks *stacks, struct past_thread *thread,
                                           const struct perf_event_attr *attributes,
                                           const struct perf_sample *sample, uint64_t time)
{
    struct subject *subject = thread->process->subject;
    stacks->locations.ids.count = stacks->chain.frames.count = stacks->kernel_addresses.count = 0;
    if (sample->mode > PERF_RECORD_MISC_USER) {
        vector_push(&stacks->locations.ids, locate_guest(stacks));
        unwind_history_free(&thread->history);
        thread->last_chain.words.size = 0;
        return (struct unwind_result){.complete = true};
    }
    subject->locations.last_sample_time = time;
    struct unwind_result walked = follow_chain(stacks, thread, attributes, sample);
    if (can_unwind(stacks, &subject->process, sample))
        walked = unwind(stacks, thread, sample, time);
    else
        unwind_history_free(&thread->history);
    stack_locations_add(&stacks->locations, subject, &walked, time);
    untimed_code_see_frames(&thread->process->jit.untimed, subject, walked.frames,
                            walked.frame_count, time);
    for (size_t i = stacks->kernel_addresses.count; i--;) {
        uint32_t location = past_kernel_locate(&stacks->kernel, stacks->kernel_addresses.items[i]);
        /* A row of frames in a kernel without names would tell only its length. */
        if (location != stacks->kernel.stray_location || !stacks->locations.ids.count ||
            vector_last(&stacks->locations.ids) != location)
            vector_push(&stacks->locations.ids, location);
    }
    return walked;
}

void past_stacks_write(struct past_stacks *stacks, struct past_thread *thread,
                       const struct perf_event_attr *attributes, const struct perf_sample *sample,
                       struct sample_record *record)
{
    struct journal *journal = stacks->journal;
    struct unwind_result walked = find_locations(stacks, thread, attributes, sample, record->time);
    vector_each (request, &journal->parcel.requests)
        native_namer_serve(stacks->namer, request);
    journal->parcel.requests.count = 0;
    struct id_list locations = {stacks->locations.ids.items, stacks->locations.ids.count};
    record->stack = journal_stack(journal, &thread->last_stack, walked.kept_frames, locations);
    vector_each (pair, &journal->parcel.neighbours)
        native_namer_restore_tail_calls(stacks->namer, *pair);
    journal->parcel.neighbours.count = 0;
    record->flags = walked.complete ? 0 : SAMPLE_TRUNCATED;
    record->problem = journal_problem(journal, walked.problem);
}

void past_stacks_free(struct past_stacks *stacks)
{
    past_kernel_free(&stacks->kernel);
    native_namer_free(stacks->namer);
    source_keeper_reset(&stacks->sources);
    unwinder_free(stacks->unwinder);
    vector_free(&stacks->locations.ids);
    vector_free(&stacks->chain.frames);
    vector_free(&stacks->kernel_addresses);
}
