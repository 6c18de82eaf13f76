#include "record/trace_check.h"

#include "base/buffer.h"
#include "record/subject.h"

/* The allocator is wrapped in any program that we launch. */
#define OF_EVERY_LAUNCH ACTIVITY_BIT(ACTIVITY_MALLOC)

const struct trace_word trace_words[] = {
    {"alloc", ACTIVITY_BIT(ACTIVITY_ALLOC)},     {"alloc=all", ACTIVITY_BIT_EVERY_ALLOC},
    {"call", ACTIVITY_BIT(ACTIVITY_CALL)},       {"exception", ACTIVITY_BIT(ACTIVITY_THROW)},
    {"monitor", ACTIVITY_BIT(ACTIVITY_MONITOR)}, {"heapshot", ACTIVITY_BIT(ACTIVITY_HEAP_SHOT)},
    {"malloc", ACTIVITY_BIT(ACTIVITY_MALLOC)},   {0},
};

char *trace_words_of(uint32_t kinds)
{
    struct buffer words = {0};
    for (const struct trace_word *word = trace_words; word->word; word++) {
        if (kinds & word->bit)
            buffer_add_format(&words, "%s%s", words.size ? "," : "", word->word);
    }
    return buffer_text(&words);
}

static const char *title_of(const struct runtime *runtime)
{
    return runtime->title ? runtime->title : runtime->name;
}

static struct error *refuse(const char *title, uint32_t asked, uint32_t offered)
{
    AUTO_FREE char *missing = trace_words_of(asked & ~offered);
    AUTO_FREE char *possible = trace_words_of(offered);
    return error_with_fix(error_new("%s cannot give --trace %s", title, missing),
                          "It can give: %s.", possible);
}

struct error *trace_check_launch(const struct trace_options *tracing, const char *program)
{
    uint32_t asked = tracing->request.kinds & ~OF_EVERY_LAUNCH;
    if (!asked)
        return NULL;
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        uint32_t offered = (*runtime)->offer.launched | OF_EVERY_LAUNCH;
        if ((*runtime)->stack_size && (*runtime)->stack_size(program))
            return asked & ~offered ? refuse(title_of(*runtime), asked, offered) : NULL;
    }
    AUTO_FREE char *words = trace_words_of(asked);
    warn_user("'%s' is no VM's name, so --trace %s shows only what a VM that it runs can give.",
              program, words);
    return NULL;
}

static struct error *check_attach(const struct trace_options *tracing, struct subject *subject)
{
    struct trace_offer offer = {.launched = OF_EVERY_LAUNCH};
    const char *title = "a program without a VM";
    vector_each (active, &subject->runtimes) {
        const struct runtime *runtime = (*active)->runtime;
        title = title_of(runtime);
        offer.launched |= runtime->offer.launched;
        offer.attached |= runtime->offer.attached;
        offer.injected |= runtime->offer.injected | runtime->offer.attached;
    }
    uint32_t asked = tracing->request.kinds;
    uint32_t missing = asked & ~(tracing->may_inject ? offer.injected : offer.attached);
    if (!missing)
        return NULL;
    if (missing & ~offer.launched)
        return refuse(title, asked, offer.launched);
    bool needs_launch = missing & ~offer.injected;
    AUTO_FREE char *words = trace_words_of(needs_launch ? missing & ~offer.injected : missing);
    if (needs_launch)
        return error_with_fix(error_new("--trace %s must be there when the program starts", words),
                              "Launch it with 'jitsight record -- COMMAND'.");
    return error_with_fix(error_new("--trace %s needs an agent in the process", words),
                          "Add --inject to allow that.");
}

struct error *trace_begin_attach(const struct trace_options *tracing, struct subject *subject)
{
    TRY(check_attach(tracing, subject));
    vector_each (active, &subject->runtimes) {
        if ((*active)->runtime->begin_tracing)
            TRY((*active)->runtime->begin_tracing((*active)->state));
    }
    return NULL;
}
