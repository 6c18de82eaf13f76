#include "unwind/labels.h"

#include "base/clock.h"
#include "base/file.h"
#include "jitsight.h"
#include "unwind/stack_reader.h"

/* As large as a stack usually gets. A step that goes further has gone to another stack. */
#define FRAME_BYTES_LIMIT (8 * MIB)
#define LINE_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* The words of struct jitsight_label. The 64-bit name and the 32-bit line follow. */
enum label_word {
    WORD_CHECK,
    WORD_PARENT,
    WORD_CHILD,
    WORD_SITE,
    LABEL_WORDS
};

struct search {
    struct label_finder *finder;
    struct stack_reader *stack;
    bool may_read_live;
    uint64_t end; /* of the outermost frame that was searched */
};

static inline bool read_word(const struct search *search, uint64_t address, uint64_t *word)
{
    struct stack_reader *stack = search->stack;
    return stack_window_read(&stack->copy, address, stack->word_size, word) ||
           (search->may_read_live &&
            (stack_window_read(&stack->live, address, stack->word_size, word) ||
             stack_reader_read_live(stack, address, word)));
}

static bool read_label(const struct search *search, struct label *label)
{
    uint64_t size = search->stack->word_size;
    uint64_t name_address = label->address + LABEL_WORDS * size;
    uint64_t name_high = 0;
    uint64_t line = 0;
    if (!read_word(search, label->address + WORD_PARENT * size, &label->parent) ||
        !read_word(search, label->address + WORD_CHILD * size, &label->child) ||
        !read_word(search, label->address + WORD_SITE * size, &label->site) ||
        !read_word(search, name_address, &label->name) ||
        (size == sizeof(uint32_t) && !read_word(search, name_address + size, &name_high)) ||
        !read_word(search, name_address + sizeof(uint64_t), &line))
        return false;
    label->name |= name_high << 32;
    label->line = (uint32_t)line;
    label->is_live = label->address - search->stack->copy.start >= search->stack->copy.size;
    return true;
}

static void search_frame(struct search *search, const struct label_step *step, uint64_t end)
{
    struct label_finder *finder = search->finder;
    uint64_t size = search->stack->word_size;
    uint64_t check = size == sizeof(uint32_t) ? (uint32_t)JITSIGHT_CHECK_ : JITSIGHT_CHECK_;
    uint64_t word;
    for (uint64_t address = step->sp + -step->sp % size;
         address < end && read_word(search, address, &word); address += size) {
        if (word != (address ^ check))
            continue;
        struct label label = {.address = address, .frame = step->frame};
        if (read_label(search, &label)) {
            vector_push(&finder->candidates, label);
            map_put(&finder->by_address, address, finder->candidates.count);
        }
    }
    search->end = end;
}

/* What lies between a signal's frame and the code that it interrupted may be anybody's. */
static void search_frames(struct search *search, size_t frame_count)
{
    struct label_finder *finder = search->finder;
    finder->candidates.count = 0;
    finder->labels.count = 0;
    map_free(&finder->by_address);
    for (size_t i = 0; i + 1 < finder->steps.count; i++) {
        const struct label_step *step = &finder->steps.items[i];
        if (step->frame < frame_count && !step[1].interrupted &&
            step[1].sp - step->sp <= FRAME_BYTES_LIMIT)
            search_frame(search, step, step[1].sp);
    }
}

static struct label *find_candidate(const struct label_finder *finder, uint64_t address)
{
    uint64_t number = map_get(&finder->by_address, address);
    return number ? &finder->candidates.items[number - 1] : NULL;
}

/* A label that is pushed later is further in, wherever its record lies. */
static void follow_chain(struct label_finder *finder, struct label *label)
{
    while (label && !label->is_linked) {
        label->is_linked = true;
        if (finder->labels.count)
            label->frame = MIN(label->frame, vector_last(&finder->labels).frame);
        if (label->name)
            vector_push(&finder->labels, *label);
        struct label *child = find_candidate(finder, label->child);
        label = child && child->parent == label->address ? child : NULL;
    }
}

static void follow_chains(const struct search *search, bool trusts_loose_ends)
{
    struct label_finder *finder = search->finder;
    for (size_t i = finder->candidates.count; i--;) {
        struct label *label = &finder->candidates.items[i];
        if (!label->parent || (trusts_loose_ends && label->parent >= search->end))
            follow_chain(finder, label);
    }
}

void label_finder_search_copy(struct label_finder *finder, const struct walk *walk,
                              bool trusts_loose_ends)
{
    struct search search = {.finder = finder, .stack = walk->stack};
    search_frames(&search, walk->frames.count);
    search.end = MIN(search.end, walk->stack->copy.start + walk->stack->copy.size);
    follow_chains(&search, trusts_loose_ends);
}

/* Whether labels of the copy have their parent in the live part, and none is its child still. */
static bool has_lost_parent(const struct search *search)
{
    const struct stack_window *copy = &search->stack->copy;
    bool is_lost = false;
    vector_each (label, &search->finder->candidates) {
        if (label->is_live || label->parent < copy->start + copy->size ||
            label->parent >= search->end)
            continue;
        if (label->is_linked)
            return false;
        is_lost = true;
    }
    return is_lost;
}

bool label_finder_search_live(struct label_finder *finder, const struct walk *walk,
                              struct outer_history *history)
{
    struct search search = {.finder = finder, .stack = walk->stack, .may_read_live = true};
    search_frames(&search, walk->frames.count);
    follow_chains(&search, false);

    /* Labels change while return addresses stay, so they need a history of their own. */
    finder->fingerprints.count = 0;
    for (size_t i = finder->labels.count; i--;) {
        const struct label *label = &finder->labels.items[i];
        if (label->is_live)
            vector_push(&finder->fingerprints,
                        (struct frame){.address = label->name + label->line * LINE_MIXER});
    }
    return outer_history_confirms(history, finder->fingerprints.items, finder->fingerprints.count,
                                  walk->time, clock_now()) &&
           !has_lost_parent(&search);
}

void label_finder_free(struct label_finder *finder)
{
    vector_free(&finder->steps);
    vector_free(&finder->candidates);
    map_free(&finder->by_address);
    vector_free(&finder->labels);
    vector_free(&finder->fingerprints);
}
