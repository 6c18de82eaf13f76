#include "query/histogram/histogram.h"

#include "query/histogram/hits.h"

#define WIDEST_SHIFT 63

const char *const address_symbol_kind_names[] = {"module", "extern", "static",
                                                 "label",  "jit",    "function"};
const char *const address_space_kind_names[] = {"process", "file", "imported", "offsets"};
const char *const omission_names[] = {"other_processes", "out_of_range", "kernel", "bytecode",
                                      "no_address"};

static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    return a->space != b->space ? COMPARE(a->space, b->space) : COMPARE(a->address, b->address);
}

static bool share_bin(const struct hit *a, const struct hit *b, unsigned shift)
{
    return a->space == b->space && a->address >> shift == b->address >> shift;
}

/* The narrowest bins of which few enough have samples. */
static unsigned choose_shift(const struct hits *hits, size_t most)
{
    unsigned shift = 0;
    for (; shift < WIDEST_SHIFT; shift++) {
        size_t count = 1;
        for (size_t i = 1; i < hits->all.count && count <= most; i++)
            count += !share_bin(&hits->all.items[i - 1], &hits->all.items[i], shift);
        if (count <= most)
            break;
    }
    return shift;
}

static void start_bin(struct histogram *histogram, const struct hit *hit)
{
    const struct histogram_request *request = &histogram->request;
    uint64_t start = MAX(hit->address & ~(histogram->bin_size - 1), request->low);
    uint64_t last = MIN(hit->address | (histogram->bin_size - 1), request->high - 1);
    struct bin bin = {.space = hit->space,
                      .start = start,
                      .size = last - start + 1,
                      .first_share = histogram->shares.count};
    if (histogram->bins.count) {
        struct bin before = vector_last(&histogram->bins);
        bin.gap = before.space == bin.space ? start - before.start - before.size : 0;
    }
    vector_push(&histogram->bins, bin);
}

/* `places` has each symbol's latest share, from 1. */
static void add_to_bin(struct histogram *histogram, const struct hit *hit, size_t *places)
{
    struct bin *bin = &vector_last(&histogram->bins);
    bin->weight += hit->weight;
    histogram->weight += hit->weight;
    histogram->heaviest = MAX(histogram->heaviest, bin->weight);
    if (hit->symbol == NO_SYMBOL)
        return;
    if (places[hit->symbol] <= bin->first_share) {
        vector_push(&histogram->shares, (struct bin_share){.symbol = hit->symbol});
        places[hit->symbol] = histogram->shares.count;
        bin->share_count++;
    }
    histogram->shares.items[places[hit->symbol] - 1].weight += hit->weight;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct bin_share *a = left;
    const struct bin_share *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->symbol, b->symbol);
}

static void fill_bins(struct histogram *histogram, struct hits *hits)
{
    vector_sort(&hits->all, compare_hits);
    unsigned shift = choose_shift(hits, MAX(histogram->request.bins, histogram->spaces.count));
    histogram->bin_size = UINT64_C(1) << shift;
    AUTO_FREE size_t *places = allocate_zeroed(histogram->symbols.count + 1, sizeof *places);
    vector_each (hit, &hits->all) {
        if (hit == hits->all.items || !share_bin(hit - 1, hit, shift))
            start_bin(histogram, hit);
        add_to_bin(histogram, hit, places);
    }
    vector_each (bin, &histogram->bins) {
        if (bin->share_count > 1)
            qsort(&histogram->shares.items[bin->first_share], bin->share_count,
                  sizeof(struct bin_share), heaviest_first);
    }
}

static struct error *nothing_to_show(const struct histogram *histogram)
{
    const uint64_t *omitted = histogram->omitted;
    bool is_narrowed = histogram->request.module || histogram->request.function;
    if (omitted[OMITTED_OUT_OF_RANGE])
        return error_with_fix(error_new("no sample lies in that range"),
                              "Leave out --range to see where they are.%s",
                              is_narrowed ? " With --module or --function, native code has its "
                                            "file's addresses."
                                          : "");
    if (!is_narrowed && (omitted[OMITTED_KERNEL] || omitted[OMITTED_BYTECODE]))
        return error_with_fix(error_new("the samples are in the kernel or in bytecode, for which "
                                        "a recording has only offsets"),
                              "Choose a function with --function.");
    if (omitted[OMITTED_NO_ADDRESS] || omitted[OMITTED_KERNEL])
        return error_with_fix(error_new("these samples have no addresses"),
                              "Use a recording, or a format that has them, such as perf.data.");
    if (is_narrowed)
        return error_with_fix(error_new("no sample is in that code itself"),
                              "For the code that it calls, use --focus.");
    return error_with_fix(error_new("the profile has no samples"), "Record for longer.");
}

struct error *histogram_make(const struct selection *selection,
                             const struct histogram_request *request, struct histogram *histogram)
{
    *histogram = (struct histogram){.selection = selection, .request = *request};
    CLEANUP(hits_free) struct hits hits = {0};
    TRY(hits_find(histogram, &hits));
    if (!hits.all.count)
        return nothing_to_show(histogram);
    fill_bins(histogram, &hits);
    return NULL;
}

void histogram_free(struct histogram *histogram)
{
    vector_free(&histogram->spaces);
    vector_free(&histogram->symbols);
    vector_free(&histogram->bins);
    vector_free(&histogram->shares);
}
