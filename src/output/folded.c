#include "output/folded.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

/* A tree by written name, since two names may be the same once they are made safe. */
struct folder {
    const struct view *view;
    struct interner names;
    uint32_t *name_of_row;
    struct tree tree;
    struct map copies; /* from a root and a node of the view, to that node below that root */
    VECTOR(uint32_t) path;
};

static uint32_t add_name(struct folder *folder, const char *name)
{
    AUTO_FREE char *safe = text_printable(name);
    for (char *at = safe; (at = strchr(at, ';'));)
        *at = ':';
    return interner_add_text(&folder->names, safe);
}

static uint32_t add_owner(struct folder *folder, uint32_t parent, const char *name, uint64_t id)
{
    AUTO_FREE char *label = text_format("%s (%" PRIu64 ")", name, id);
    return tree_child(&folder->tree, parent, add_name(folder, label));
}

static uint32_t add_thread(struct folder *folder, uint32_t index)
{
    const struct profile *profile = folder->view->selection->profile;
    const struct profile_thread *thread = &profile->threads.items[index];
    const struct profile_process *process = &profile->processes.items[thread->process];
    uint32_t parent =
        add_owner(folder, 0, *process->name ? process->name : UNKNOWN_NAME, process->pid);
    return add_owner(folder, parent, thread->name, thread->tid);
}

static uint32_t copy_stack(struct folder *folder, uint32_t root, uint32_t leaf)
{
    const struct tree_node *nodes = folder->view->tree.nodes.items;
    uint32_t copy = 0;
    for (uint32_t node = leaf; node && !(copy = map_get(&folder->copies, map_pair(root, node)));
         node = nodes[node].parent)
        vector_push(&folder->path, node);
    if (!copy)
        copy = root;
    while (folder->path.count) {
        uint32_t node = folder->path.items[--folder->path.count];
        uint32_t *name = &folder->name_of_row[nodes[node].row];
        if (!*name)
            *name = add_name(folder, view_row(folder->view, nodes[node].row)->name);
        copy = tree_child(&folder->tree, copy, *name);
        map_put(&folder->copies, map_pair(root, node), copy);
    }
    return copy;
}

static void copy_stacks(struct folder *folder, bool threads)
{
    const struct selection *selection = folder->view->selection;
    AUTO_FREE uint32_t *roots = allocate_zeroed(selection->profile->threads.count, sizeof *roots);
    for (size_t i = 0; i < selection->groups.count; i++) {
        const struct sample_group *group = &selection->groups.items[i];
        uint32_t thread = selection_context(selection, group)->thread;
        if (threads && !roots[thread])
            roots[thread] = add_thread(folder, thread);
        uint32_t node = copy_stack(folder, roots[thread], folder->view->node_of_group[i]);
        folder->tree.nodes.items[node].self += group->weight;
    }
    tree_sum(&folder->tree);
    tree_link(&folder->tree);
    tree_sort(&folder->tree);
}

static void write_lines(FILE *out, const struct folder *folder)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    AUTO_FREE size_t *ends = allocate_zeroed(folder->tree.nodes.count, sizeof *ends);
    uint32_t depth = 0;
    for (uint32_t at = 0; (at = tree_next(&folder->tree, at, true, &depth)) && !ferror(out);) {
        const struct tree_node *node = &folder->tree.nodes.items[at];
        line.size = ends[node->parent];
        if (node->parent)
            buffer_add_byte(&line, ';');
        buffer_add_text(&line, interner_text(&folder->names, node->row));
        ends[at] = line.size;
        if (node->self)
            fprintf(out, "%s %" PRIu64 "\n", buffer_text(&line), node->self);
    }
}

static void write_folded(FILE *out, struct view *view, const struct export_options *options)
{
    struct folder folder = {.view = view};
    folder.name_of_row = allocate_zeroed(view->rows.all.count, sizeof *folder.name_of_row);
    tree_init(&folder.tree);
    copy_stacks(&folder, options->threads);
    write_lines(out, &folder);
    interner_free(&folder.names);
    free(folder.name_of_row);
    tree_free(&folder.tree);
    map_free(&folder.copies);
    vector_free(&folder.path);
}

const struct exporter folded_exporter = {.name = "folded", .write = write_folded};
