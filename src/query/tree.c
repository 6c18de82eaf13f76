#include "query/tree.h"

#include "base/alloc.h"

void tree_init(struct tree *tree)
{
    *tree = (struct tree){0};
    vector_resize(&tree->nodes, 1);
}

void tree_free(struct tree *tree)
{
    vector_free(&tree->nodes);
    map_free(&tree->index);
}

/* Most nodes have one child, so only the later ones are worth a place in the index. */
uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t row)
{
    uint32_t first = tree->nodes.items[parent].first_child;
    if (first && tree->nodes.items[first].row == row)
        return first;
    uint32_t child = first ? map_get(&tree->index, map_pair(parent, row)) : 0;
    if (child)
        return child;
    child = tree->nodes.count;
    vector_push(&tree->nodes, (struct tree_node){.parent = parent, .row = row});
    if (first)
        map_put(&tree->index, map_pair(parent, row), child);
    else
        tree->nodes.items[parent].first_child = child;
    return child;
}

static void link_first(struct tree_node *nodes, uint32_t child)
{
    struct tree_node *parent = &nodes[nodes[child].parent];
    nodes[child].next_sibling = parent->first_child;
    parent->first_child = child;
}

void tree_sum(struct tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        nodes[i].total += nodes[i].self;
        nodes[nodes[i].parent].total += nodes[i].total;
    }
}

void tree_link(struct tree *tree)
{
    map_free(&tree->index);
    vector_each (node, &tree->nodes)
        node->first_child = 0;
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        if (tree->nodes.items[i].total)
            link_first(tree->nodes.items, i);
    }
}

struct ranked {
    uint64_t total;
    uint32_t node;
};

static int lightest_first(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(b->node, a->node);
}

void tree_sort(struct tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    VECTOR(struct ranked) children = {0};
    vector_each (parent, &tree->nodes) {
        children.count = 0;
        for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
            vector_push(&children, (struct ranked){nodes[child].total, child});
        vector_sort(&children, lightest_first);
        parent->first_child = 0;
        vector_each (child, &children)
            link_first(nodes, child->node);
    }
    vector_free(&children);
}

uint32_t tree_next(const struct tree *tree, uint32_t node, bool enter, uint32_t *depth)
{
    const struct tree_node *nodes = tree->nodes.items;
    if (enter && nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; --*depth)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

void tree_add_row_totals(const struct tree *tree, uint64_t *totals, size_t row_count)
{
    AUTO_FREE uint32_t *on_path = allocate_zeroed(row_count, sizeof *on_path);
    VECTOR(uint32_t) path = {0};
    uint32_t depth = 0;
    for (uint32_t at = 0; (at = tree_next(tree, at, true, &depth));) {
        const struct tree_node *node = &tree->nodes.items[at];
        while (path.count && path.count >= depth)
            on_path[path.items[--path.count]]--;
        vector_push(&path, node->row);
        if (on_path[node->row]++ == 0)
            totals[node->row] += node->total;
    }
    vector_free(&path);
}
