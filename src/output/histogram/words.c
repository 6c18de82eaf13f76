#include "output/histogram/words.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/section.h"

void words_add_summary(struct buffer *words, const struct histogram *histogram)
{
    const struct selection *selection = histogram->selection;
    size_t count = histogram->bins.count;
    buffer_add_format(words, "%s of %s %s of %s, ", weight_text(selection, histogram->weight).text,
                      weight_text(selection, selection->totals.weight).text,
                      selection->weighs_by_period ? "in periods" : "samples",
                      selection_event(selection)->name);
    if (histogram->bin_size == 1)
        buffer_add_format(words, "at %s instruction%s", units_count(count).text, plural(count));
    else
        buffer_add_format(words, "in %s bin%s of %s", units_count(count).text, plural(count),
                          units_size(histogram->bin_size).text);
}

void words_add_omissions(struct buffer *words, const struct histogram *histogram)
{
    static const char *const reasons[OMISSION_COUNT] = {
        [OMITTED_OTHER_PROCESS] = "in other processes (see --process)",
        [OMITTED_OUT_OF_RANGE] = "outside the range",
        [OMITTED_KERNEL] = "in the kernel (see --function)",
        [OMITTED_BYTECODE] = "in bytecode (see --function)",
        [OMITTED_NO_ADDRESS] = "with no address",
    };
    const char *separator = "Not shown:";
    for (size_t i = 0; i < OMISSION_COUNT; i++) {
        if (!histogram->omitted[i])
            continue;
        buffer_add_format(words, "%s %s %s", separator,
                          weight_text(histogram->selection, histogram->omitted[i]).text,
                          reasons[i]);
        separator = ",";
    }
}

void words_add_space(struct buffer *words, const struct histogram *histogram, uint32_t space)
{
    const char *name = histogram->spaces.items[space].name;
    switch (histogram->spaces.items[space].kind) {
    case SPACE_PROCESS:
        buffer_add_format(words, "Addresses in %s (%" PRIu64 ")", name, histogram->process->pid);
        break;
    case SPACE_FILE:
        buffer_add_format(words, "Addresses in the file %s", name);
        break;
    case SPACE_IMPORTED:
        buffer_add_format(words, "Addresses as imported%s%s", *name ? ", of " : "", name);
        break;
    case SPACE_OFFSETS:
        buffer_add_format(words, "Offsets in %s", name);
        break;
    }
}

void words_add_symbol(struct buffer *words, const struct address_symbol *symbol,
                      const struct bin *bin)
{
    if (*symbol->function)
        buffer_add_format(words, "%s:", symbol->function);
    buffer_add_text(words,
                    symbol->kind == ADDRESS_MODULE ? path_basename(symbol->name) : symbol->name);
    if (bin && symbol->has_start && bin->start > symbol->start)
        buffer_add_format(words, "+0x%" PRIx64, bin->start - symbol->start);
    if (*symbol->compiler)
        buffer_add_format(words, " [%s]", symbol->compiler);
}

void words_add_symbols(struct buffer *words, const struct histogram *histogram,
                       const struct bin *bin, size_t most)
{
    for (size_t i = 0; i < MIN(bin->share_count, most); i++) {
        const struct bin_share *share = &histogram->shares.items[bin->first_share + i];
        buffer_add_text(words, i ? ", " : "");
        words_add_symbol(words, &histogram->symbols.items[share->symbol],
                         bin->share_count == 1 ? bin : NULL);
        if (share->weight < bin->weight)
            buffer_add_format(words, " (%s)",
                              weight_text(histogram->selection, share->weight).text);
    }
    if (bin->share_count > most)
        buffer_add_format(words, " and %s more", units_count(bin->share_count - most).text);
}

const struct address_symbol *bin_main_symbol(const struct histogram *histogram,
                                             const struct bin *bin)
{
    return bin->share_count
               ? &histogram->symbols.items[histogram->shares.items[bin->first_share].symbol]
               : NULL;
}
