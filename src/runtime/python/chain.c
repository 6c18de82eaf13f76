#include "runtime/python/chain.h"

#define WORD sizeof(uint64_t)
#define OWNED_BY_THREAD 0
#define OWNED_BY_EVALUATOR 3
#define REFERENCE_TAGS UINT64_C(7)

/* Other threads change these lists as we read them. */
#define INTERPRETER_LIMIT 256
#define THREAD_LIMIT 8192
#define SEARCHED_FRAME_LIMIT (8 * CHAIN_FRAME_LIMIT)

struct frame_head {
    struct chain_frame frame;
    uint64_t previous;
    uint8_t owner;
    bool is_entry; /* the outermost of its run */
};

struct reading {
    struct chain *chain;
    const struct still_thread *thread;
    size_t frames_left;
    size_t search_left;  /* frames that may be passed on the way to an anchor, of all threads */
    uint64_t free_start; /* the part of the thread's chunk of frames that is not in use */
    uint64_t free_end;
};

/* So much of a frame has all that we read of it. */
static size_t frame_head_size(const struct layout *layout)
{
    size_t last_word =
        MAX(MAX(layout->frame_code, layout->frame_previous), layout->frame_instruction);
    size_t last_byte = MAX(layout->frame_owner, layout->frame_is_entry);
    return MAX(MAX(last_word + WORD, layout->frame_copy + sizeof(uint32_t)), last_byte + 1);
}

static bool read_frame(struct reading *reading, uint64_t address, struct frame_head *head)
{
    const struct layout *layout = reading->chain->layout;
    uint8_t bytes[LAYOUT_OBJECT_LIMIT];
    if (!reading->frames_left || address % WORD ||
        !pages_read(&reading->chain->pages, address, bytes, frame_head_size(layout)))
        return false;
    reading->frames_left--;
    uint8_t owner = bytes[layout->frame_owner];
    *head = (struct frame_head){
        .frame.code = word_at(bytes, layout->frame_code) & ~REFERENCE_TAGS,
        .frame.instruction = word_at(bytes, layout->frame_instruction),
        .previous = word_at(bytes, layout->frame_previous),
        .owner = owner,
        .is_entry =
            layout->frame_is_entry ? bytes[layout->frame_is_entry] : owner == OWNED_BY_EVALUATOR,
    };
    if (layout->frame_copy)
        memcpy(&head->frame.copy, bytes + layout->frame_copy, sizeof head->frame.copy);
    return owner <= OWNED_BY_EVALUATOR;
}

/* A frame is linked for a few instructions after it was popped, when its code may have gone. */
static void add_frame(struct reading *reading, uint64_t address, const struct frame_head *head)
{
    bool is_popped = head->owner == OWNED_BY_THREAD && address >= reading->free_start &&
                     address < reading->free_end;
    if (head->owner != OWNED_BY_EVALUATOR && !is_popped)
        vector_push(&reading->chain->frames, head->frame);
}

static void add_run(struct chain *chain, uint64_t anchor, size_t first_frame)
{
    vector_push(&chain->runs,
                (struct chain_run){anchor, first_frame, chain->frames.count - first_frame});
}

static enum chain_end failure(const struct reading *reading)
{
    return reading->frames_left ? CHAIN_BROKEN : CHAIN_TOO_DEEP;
}

/* The frames of a run lead to the innermost one of the run before, `outer`. */
static bool read_frames_up_to(struct reading *reading, uint64_t address, uint64_t outer)
{
    struct frame_head head = {.is_entry = true};
    for (; address != outer; address = head.previous) {
        if (!read_frame(reading, address, &head))
            return false;
        add_frame(reading, address, &head);
    }
    return head.is_entry;
}

/* Before 3.13. The last cframe is part of the thread state, and belongs to no run. */
static enum chain_end read_by_cframes(struct reading *reading, uint64_t cframe)
{
    struct chain *chain = reading->chain;
    const struct layout *layout = chain->layout;
    for (uint64_t outer; (outer = pages_word(&chain->pages, cframe + layout->cframe_previous));
         cframe = outer) {
        size_t first = chain->frames.count;
        if (chain->runs.count >= CHAIN_FRAME_LIMIT)
            return CHAIN_BROKEN;
        if (!read_frames_up_to(reading, pages_word(&chain->pages, cframe + layout->cframe_frame),
                               pages_word(&chain->pages, outer + layout->cframe_frame))) {
            if (!reading->frames_left) {
                add_run(chain, cframe, first);
                return CHAIN_TOO_DEEP;
            }
            /* A run makes its cframe the current one before it has filled it in. */
            chain->frames.count = first;
            vector_push(&chain->frames, (struct chain_frame){0});
        }
        add_run(chain, cframe, first);
    }
    return CHAIN_WHOLE;
}

/* From 3.13. A run that is cut off gets no anchor. */
static enum chain_end read_by_entry_frames(struct reading *reading, uint64_t address)
{
    struct chain *chain = reading->chain;
    size_t first = chain->frames.count;
    for (struct frame_head head; address; address = head.previous) {
        if (!read_frame(reading, address, &head))
            break;
        add_frame(reading, address, &head);
        if (head.is_entry) {
            add_run(chain, address, first);
            first = chain->frames.count;
        }
    }
    if (!address && first == chain->frames.count)
        return CHAIN_WHOLE;
    if (!reading->frames_left)
        add_run(chain, 0, first);
    return failure(reading);
}

/* 0 if there is none. */
static uint64_t find_first_anchor(struct reading *reading, uint64_t current)
{
    if (reading->chain->layout->has_cframes)
        return current;
    struct frame_head head = {0};
    for (reading->frames_left = reading->search_left;
         read_frame(reading, current, &head) && !head.is_entry;)
        current = head.previous;
    reading->search_left = reading->frames_left;
    return head.is_entry ? current : 0;
}

/* False, with nothing added, unless the state is in use on this thread's stack. */
static bool read_state(struct reading *reading, uint64_t state)
{
    struct chain *chain = reading->chain;
    const struct layout *layout = chain->layout;
    const struct still_thread *thread = reading->thread;
    uint64_t current = pages_word(&chain->pages, state + layout->thread_current);
    uint64_t anchor = find_first_anchor(reading, current);
    if (anchor - thread->registers->value[X86_SP] >= thread->stack_size)
        return false;
    reading->frames_left = CHAIN_FRAME_LIMIT - MIN(chain->frames.count, CHAIN_FRAME_LIMIT);
    reading->free_start = pages_word(&chain->pages, state + layout->thread_chunk + WORD);
    reading->free_end = pages_word(&chain->pages, state + layout->thread_chunk + 2 * WORD);
    bool is_first = !chain->runs.count;
    enum chain_end end = layout->has_cframes ? read_by_cframes(reading, current)
                                             : read_by_entry_frames(reading, current);
    if (chain->runs.count && !vector_last(&chain->runs).anchor)
        vector_last(&chain->runs).anchor = chain->runs.count == 1 ? anchor : CHAIN_NO_ANCHOR;
    if (is_first || end != CHAIN_WHOLE)
        chain->end = end;
    return true;
}

static uint64_t search_interpreter(struct reading *reading, uint64_t interpreter,
                                   size_t *threads_left)
{
    struct chain *chain = reading->chain;
    uint64_t state = pages_word(&chain->pages, interpreter + chain->layout->interpreter_threads);
    for (; state && *threads_left; --*threads_left) {
        if (read_state(reading, state))
            return state;
        state = pages_word(&chain->pages, state + chain->layout->thread_next);
    }
    return 0;
}

static void read_only_interpreter(struct reading *reading, uint64_t interpreter)
{
    struct chain *chain = reading->chain;
    uint64_t state = map_get(&chain->states, reading->thread->tid);
    if (state && read_state(reading, state))
        return;
    state = search_interpreter(reading, interpreter, &(size_t){THREAD_LIMIT});
    if (chain->states.count >= THREAD_LIMIT)
        map_free(&chain->states);
    if (state)
        map_put(&chain->states, reading->thread->tid, state);
}

static int compare_anchors(const void *a, const void *b)
{
    return COMPARE(((const struct chain_run *)a)->anchor, ((const struct chain_run *)b)->anchor);
}

/* A thread has a state in each interpreter that it has entered. */
static void read_all_interpreters(struct reading *reading, uint64_t interpreter)
{
    struct chain *chain = reading->chain;
    size_t threads_left = THREAD_LIMIT;
    for (size_t i = 0; interpreter && i < INTERPRETER_LIMIT && chain->end != CHAIN_TOO_DEEP; i++) {
        search_interpreter(reading, interpreter, &threads_left);
        interpreter = pages_word(&chain->pages, interpreter + chain->layout->interpreter_next);
    }
    vector_sort(&chain->runs, compare_anchors);
}

/* For one whose page has nothing else of use. */
static uint64_t read_lone_word(const struct still_thread *thread, uint64_t address)
{
    uint64_t word;
    return memory_read(thread->memory, address, &word, sizeof word) ? word : 0;
}

void chain_read(struct chain *chain, const struct still_thread *thread)
{
    const struct layout *layout = chain->layout;
    struct reading reading = {
        .chain = chain, .thread = thread, .search_left = SEARCHED_FRAME_LIMIT};
    chain->runs.count = chain->frames.count = 0;
    chain->end = CHAIN_BROKEN;
    pages_begin(&chain->pages, thread);
    uint64_t interpreter = read_lone_word(thread, chain->runtime + layout->first_interpreter);
    chain->has_several_interpreters =
        read_lone_word(thread, interpreter + layout->interpreter_next);
    if (chain->has_several_interpreters)
        read_all_interpreters(&reading, interpreter);
    else
        read_only_interpreter(&reading, interpreter);
}

uint64_t chain_find_copy(struct chain *chain, uint64_t code, uint32_t copy)
{
    uint64_t copies = pages_word(&chain->pages, code + chain->layout->code_copies);
    bool exists = copy < pages_word(&chain->pages, copies);
    return exists ? pages_word(&chain->pages, copies + WORD + copy * WORD) : 0;
}

void chain_free(struct chain *chain)
{
    vector_free(&chain->runs);
    vector_free(&chain->frames);
    map_free(&chain->states);
}
