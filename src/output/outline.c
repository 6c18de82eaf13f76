#include "output/outline.h"

#include "base/buffer.h"

#define LONGEST_PERIOD 32
#define LEAST_REPEATS 3
/* A chain of more lines keeps half of this at each end. */
#define LONGEST_CHAIN 200

/* A fork whose later branches are still to come. */
struct fork {
    uint32_t next; /* 0 while its last branch is being shown */
};

struct outline {
    const struct tree_node *nodes;
    const struct outline_options *options;
    VECTOR(struct fork) forks;
    VECTOR(uint32_t) chain;
    VECTOR(struct outline_line) lines; /* of the chain */
    struct buffer guides;
    size_t hidden;
};

static uint32_t if_shown(const struct outline *outline, uint32_t node)
{
    return node && outline->nodes[node].total >= outline->options->least ? node : 0;
}

/* Gives the first shown child, and counts those that are not. */
static uint32_t enter(struct outline *outline, uint32_t parent)
{
    const struct tree_node *nodes = outline->nodes;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
        outline->hidden += !if_shown(outline, child);
    return if_shown(outline, nodes[parent].first_child);
}

/* Follows only children. Returns the first branch of the fork at the end, or 0 at a leaf. */
static uint32_t gather_chain(struct outline *outline, uint32_t node)
{
    outline->chain.count = 0;
    do {
        vector_push(&outline->chain, node);
        node = enter(outline, node);
    } while (node && !if_shown(outline, outline->nodes[node].next_sibling));
    return node;
}

static const struct tree_node *link_at(const struct outline *outline, size_t place)
{
    return &outline->nodes[outline->chain.items[place]];
}

/* How often the `period` links from `start` stand in a row. */
static size_t count_repeats(const struct outline *outline, size_t start, size_t period)
{
    size_t end = start + period;
    while (end < outline->chain.count &&
           link_at(outline, end)->row == link_at(outline, end - period)->row)
        end++;
    return (end - start) / period;
}

static void add_line(struct outline *outline, struct outline_line line, size_t start, size_t end)
{
    line.row = link_at(outline, start)->row;
    line.is_restored = link_at(outline, start)->is_restored;
    line.total = link_at(outline, start)->total;
    for (size_t place = start; place < end; place++)
        line.self += link_at(outline, place)->self;
    vector_push(&outline->lines, line);
}

/* Returns the next place in the chain. */
static size_t add_lines_at(struct outline *outline, size_t start)
{
    size_t period = 1;
    size_t repeats;
    while ((repeats = count_repeats(outline, start, period)) < LEAST_REPEATS) {
        if (++period > LONGEST_PERIOD) {
            period = repeats = 1;
            break;
        }
    }
    for (size_t place = start; place < start + period; place++)
        add_line(outline, (struct outline_line){.count = 1}, place, place + 1);
    if (repeats > 1)
        add_line(outline,
                 (struct outline_line){OUTLINE_REPEATS, .period = period, .count = repeats - 1},
                 start + period, start + period * repeats);
    return start + period * repeats;
}

static void cut_middle(struct outline *outline)
{
    struct outline_line *lines = outline->lines.items;
    size_t start = LONGEST_CHAIN / 2;
    size_t end = outline->lines.count - LONGEST_CHAIN / 2;
    /* A line of repeats means nothing without the lines that it repeats. */
    for (size_t i = end; i < MIN(end + LONGEST_PERIOD, outline->lines.count); i++)
        end = MIN(end, i - lines[i].period);
    if (end <= start + 1)
        return;
    struct outline_line gap = {OUTLINE_GAP, .total = lines[start].total};
    for (size_t i = start; i < end; i++) {
        gap.count += lines[i].count * MAX(lines[i].period, 1);
        gap.self += lines[i].self;
    }
    lines[start++] = gap;
    while (end < outline->lines.count)
        lines[start++] = lines[end++];
    outline->lines.count = start;
}

static const char *draw_guides(struct outline *outline, bool starts_branch)
{
    size_t count = outline->forks.count;
    size_t first = count - MIN(count, outline->options->most_forks);
    outline->guides.size = 0;
    for (size_t i = first; i < count; i++) {
        bool more = outline->forks.items[i].next;
        if (i == first && first > 0)
            buffer_add_text(&outline->guides, "… ");
        else if (i + 1 == count && starts_branch)
            buffer_add_text(&outline->guides, more ? "├ " : "└ ");
        else
            buffer_add_text(&outline->guides, more ? "│ " : "  ");
    }
    return buffer_text(&outline->guides);
}

static void show_chain(struct outline *outline)
{
    outline->lines.count = 0;
    for (size_t place = 0; place < outline->chain.count;)
        place = add_lines_at(outline, place);
    if (outline->lines.count > LONGEST_CHAIN && !outline->options->whole_chains)
        cut_middle(outline);
    vector_each (line, &outline->lines) {
        line->guides = draw_guides(outline, line == outline->lines.items);
        outline->options->take(outline->options->context, line);
    }
}

/* The next branch of the innermost fork that has one, or 0. */
static uint32_t next_branch(struct outline *outline)
{
    while (outline->forks.count && !vector_last(&outline->forks).next)
        outline->forks.count--;
    if (!outline->forks.count)
        return 0;
    uint32_t node = vector_last(&outline->forks).next;
    vector_last(&outline->forks).next = if_shown(outline, outline->nodes[node].next_sibling);
    return node;
}

size_t outline_walk(const struct tree *tree, const struct outline_options *options)
{
    struct outline outline = {.nodes = tree->nodes.items, .options = options};
    uint32_t node = enter(&outline, 0);
    if (node && if_shown(&outline, outline.nodes[node].next_sibling)) {
        vector_push(&outline.forks, (struct fork){node});
        node = next_branch(&outline);
    }
    for (; node; node = next_branch(&outline)) {
        uint32_t first_branch = gather_chain(&outline, node);
        show_chain(&outline);
        if (first_branch)
            vector_push(&outline.forks, (struct fork){first_branch});
    }
    vector_free(&outline.forks);
    vector_free(&outline.chain);
    vector_free(&outline.lines);
    buffer_free(&outline.guides);
    return outline.hidden;
}
