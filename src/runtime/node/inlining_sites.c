#include "runtime/node/inlining_sites.h"

#include "base/search.h"

void inlining_sites_add(struct inlining_sites *sites, uint32_t offset, struct inlining_site site)
{
    while (sites->list.count && vector_last(&sites->list).offset >= offset)
        sites->list.count--;
    site.offset = offset;
    if (!sites->list.count || vector_last(&sites->list).inlined != site.inlined ||
        vector_last(&sites->list).line != site.line)
        vector_push(&sites->list, site);
}

const struct inlining_site *inlining_sites_at(const struct inlining_sites *sites, uint32_t offset)
{
    size_t count = search_count_up_to(sites->list.items, sites->list.count, offset, offset);
    return count ? &sites->list.items[count - 1] : NULL;
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const struct inlining_site *)a)->offset,
                   ((const struct inlining_site *)b)->offset);
}

void inlining_sites_sort(struct inlining_sites *sites)
{
    vector_sort(&sites->list, compare_sites);
}

/* A caller has a lower number than what it calls, so the higher of two is never the shared one. */
struct inlining_site inlining_site_shared(const struct inlining_facts *facts,
                                          struct inlining_site a, struct inlining_site b)
{
    while (a.inlined != b.inlined) {
        struct inlining_site *deeper = a.inlined > b.inlined ? &a : &b;
        const struct code_inline *inlined = &facts->inlines.items[deeper->inlined - 1];
        deeper->inlined = inlined->caller;
        deeper->line = inlined->call_line;
    }
    if (a.line != b.line)
        a.line = 0;
    return a;
}

void inlining_sites_free(struct inlining_sites *sites)
{
    vector_free(&sites->list);
}

void inlining_facts_free(struct inlining_facts *facts)
{
    vector_free(&facts->inlines);
    inlining_sites_free(&facts->positions);
    inlining_sites_free(&facts->exits);
    inlining_sites_free(&facts->calls);
}
