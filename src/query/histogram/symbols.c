#include "query/histogram/symbols.h"

#include "query/histogram/hits.h"

static int compare_labels(const void *left, const void *right)
{
    const struct profile_code_label *a = left;
    const struct profile_code_label *b = right;
    return a->code != b->code ? COMPARE(a->code, b->code) : COMPARE(a->offset, b->offset);
}

void symbol_chooser_init(struct symbol_chooser *chooser, struct histogram *histogram)
{
    *chooser = (struct symbol_chooser){.histogram = histogram};
    vector_each (label, &histogram->selection->profile->code_labels)
        vector_push(&chooser->labels, *label);
    vector_sort(&chooser->labels, compare_labels);
}

void symbol_chooser_free(struct symbol_chooser *chooser)
{
    vector_free(&chooser->labels);
    interner_free(&chooser->keys);
}

static bool is_wanted(const struct symbol_chooser *chooser, enum address_symbol_kind kind)
{
    unsigned wanted = chooser->histogram->request.symbols;
    unsigned bits = kind == ADDRESS_FUNCTION
                        ? ADDRESS_KIND_BIT(ADDRESS_EXTERN) | ADDRESS_KIND_BIT(ADDRESS_STATIC)
                        : ADDRESS_KIND_BIT(kind);
    return !wanted || wanted & bits;
}

static enum address_symbol_kind kind_of(const struct profile_frame *frame,
                                        const struct profile_function *function,
                                        const struct profile_code *code)
{
    if (code->process || frame->tier == TIER_JIT || function->flags & FUNCTION_MANAGED)
        return ADDRESS_JIT;
    if (code->flags & CODE_RECORD_EXTERN)
        return ADDRESS_EXTERN;
    if (code->flags & CODE_RECORD_STATIC)
        return ADDRESS_STATIC;
    return code->flags & CODE_RECORD_LABEL ? ADDRESS_LABEL : ADDRESS_FUNCTION;
}

/* Narrows a function's symbol to the label before the frame, if there is one. */
static void apply_label(const struct symbol_chooser *chooser, const struct profile_frame *frame,
                        struct address_symbol *symbol)
{
    const struct profile_code_label *labels = chooser->labels.items;
    struct profile_code_label place = {.offset = frame->address, .code = frame->code};
    size_t before = 0;
    for (size_t end = chooser->labels.count; before < end;) {
        size_t middle = before + (end - before) / 2;
        if (compare_labels(&labels[middle], &place) <= 0)
            before = middle + 1;
        else
            end = middle;
    }
    if (!before || labels[before - 1].code != frame->code)
        return;
    const struct profile_code_label *label = &labels[before - 1];
    bool is_last = before == chooser->labels.count || label[1].code != frame->code;
    uint64_t end = is_last ? symbol->size : label[1].offset;
    symbol->kind = ADDRESS_LABEL;
    symbol->function = symbol->name;
    symbol->name = label->name;
    symbol->start += label->offset;
    symbol->size = end - MIN(label->offset, end);
}

uint32_t symbol_chooser_find(struct symbol_chooser *chooser, const struct profile_frame *frame,
                             uint32_t space, uint64_t address)
{
    struct histogram *histogram = chooser->histogram;
    const struct profile *profile = histogram->selection->profile;
    const struct profile_code *code = &profile->code.items[frame->code];
    const struct profile_function *function =
        &profile->functions.items[code->function ? code->function : frame->function];
    bool has_start = frame->code || histogram->spaces.items[space].kind == SPACE_OFFSETS;
    struct address_symbol symbol = {.kind = kind_of(frame, function, code),
                                    .name = function->shown_name,
                                    .module = function->module,
                                    .function = "",
                                    .compiler = code->compiler,
                                    .tier = frame->code ? code->tier : frame->tier,
                                    .has_start = has_start,
                                    .start = has_start ? address - frame->address : 0,
                                    .size = code->size};
    if (is_wanted(chooser, ADDRESS_LABEL))
        apply_label(chooser, frame, &symbol);
    uintptr_t owner = frame->code ? (uintptr_t)code : (uintptr_t)function;
    if (!is_wanted(chooser, symbol.kind)) {
        if (!is_wanted(chooser, ADDRESS_MODULE) || !*function->module)
            return NO_SYMBOL;
        owner = (uintptr_t)function->module;
        symbol = (struct address_symbol){.kind = ADDRESS_MODULE,
                                         .name = function->module,
                                         .module = function->module,
                                         .function = "",
                                         .compiler = "",
                                         .tier = frame->tier};
    }
    uint64_t key[] = {owner, symbol.kind, symbol.start, space};
    bool added;
    uint32_t number = interner_add(&chooser->keys, key, sizeof key, &added);
    if (added)
        vector_push(&histogram->symbols, symbol);
    return number - 1;
}
