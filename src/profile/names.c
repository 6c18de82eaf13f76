#include "profile/names.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/text.h"

enum detail {
    DETAIL_POSITION = 1,
    DETAIL_COLUMN = 2,
    DETAIL_SIGNATURE = 4,
    DETAIL_MODULE = 8,
    DETAIL_WHOLE_PATHS = 16,
    DETAIL_INDEX = 32,
};

/* In the order in which they are tried. The last tells any two functions apart. */
static const unsigned attempts[] = {
    0,
    DETAIL_POSITION,
    DETAIL_SIGNATURE,
    DETAIL_POSITION | DETAIL_COLUMN,
    DETAIL_MODULE,
    DETAIL_POSITION | DETAIL_MODULE,
    DETAIL_POSITION | DETAIL_COLUMN | DETAIL_SIGNATURE | DETAIL_MODULE,
    DETAIL_POSITION | DETAIL_WHOLE_PATHS,
    DETAIL_POSITION | DETAIL_COLUMN | DETAIL_SIGNATURE | DETAIL_MODULE | DETAIL_WHOLE_PATHS,
    DETAIL_POSITION | DETAIL_INDEX,
};

struct contender {
    uint32_t function;
    uint32_t candidate; /* its name in this attempt */
    bool adds_nothing;
    bool settled;
};

struct contest {
    VECTOR(struct contender) contenders;
    struct interner taken;
};

static void add_origin(struct buffer *out, const struct profile_function *function,
                       unsigned details)
{
    bool whole = details & DETAIL_WHOLE_PATHS;
    bool position = (details & DETAIL_POSITION) && (*function->file || function->line);
    bool module = (details & DETAIL_MODULE) && *function->module;
    if (!position && !module)
        return;
    buffer_add_text(out, " (");
    if (position) {
        buffer_add_text(out, whole ? function->file : path_basename(function->file));
        if (function->line)
            buffer_add_format(out, ":%" PRIu32, function->line);
        if ((details & DETAIL_COLUMN) && function->column)
            buffer_add_format(out, ":%" PRIu32, function->column);
    }
    if (module) {
        buffer_add_text(out, position ? " in " : "");
        buffer_add_text(out, whole ? function->module : path_basename(function->module));
    }
    buffer_add_byte(out, ')');
}

static void spell(const struct profile *profile, const struct profile_function *function,
                  unsigned details, struct buffer *name)
{
    if (profile->naming.positions || function->flags & FUNCTION_GENERATED)
        details |= DETAIL_POSITION;
    name->size = 0;
    buffer_add_text(name, function->name);
    if (profile->naming.signatures || details & DETAIL_SIGNATURE)
        buffer_add_text(name, function->signature);
    add_origin(name, function, details);
}

static void propose(const struct profile *profile, struct contender *contender, unsigned details,
                    struct interner *candidates, struct buffer *name)
{
    const struct profile_function *function = &profile->functions.items[contender->function];
    spell(profile, function, 0, name);
    size_t bare_size = name->size;
    if (details)
        spell(profile, function, details, name);
    if (details & DETAIL_INDEX)
        buffer_add_format(name, " #%" PRIu32, contender->function);
    contender->adds_nothing = details && name->size == bare_size;
    contender->candidate = interner_add(candidates, name->bytes, name->size, NULL);
}

/* Those already settled still take part: what they share with another would tell nothing. */
static void attempt(struct profile *profile, struct contest *contest, unsigned details)
{
    CLEANUP(interner_free) struct interner candidates = {0};
    CLEANUP(buffer_free) struct buffer name = {0};
    AUTO_FREE uint32_t *users = allocate_zeroed(contest->contenders.count + 1, sizeof *users);
    vector_each (contender, &contest->contenders) {
        propose(profile, contender, details, &candidates, &name);
        users[contender->candidate]++;
    }
    vector_each (contender, &contest->contenders) {
        if (contender->settled || contender->adds_nothing || users[contender->candidate] > 1)
            continue;
        const struct interned *text = &candidates.keys.items[contender->candidate - 1];
        interner_add(&contest->taken, text->bytes, text->size, &contender->settled);
        contender->settled |= (details & DETAIL_INDEX) != 0;
        if (contender->settled)
            profile->functions.items[contender->function].shown_name =
                profile_text(profile, text->bytes);
    }
}

/* Leaves only those whose name is still fought over. */
static void drop_decided(const struct profile *profile, struct contest *contest)
{
    const struct profile_function *functions = profile->functions.items;
    CLEANUP(map_free) struct map open = {0};
    vector_each (contender, &contest->contenders) {
        if (!contender->settled)
            map_put(&open, (uintptr_t)functions[contender->function].name, true);
    }
    size_t kept = 0;
    vector_each (contender, &contest->contenders) {
        if (map_get(&open, (uintptr_t)functions[contender->function].name))
            contest->contenders.items[kept++] = *contender;
    }
    contest->contenders.count = kept;
}

/* `among` is NULL for all. */
static void name_among(struct profile *profile, const bool *among)
{
    struct contest contest = {0};
    for (uint32_t i = 1; i < profile->functions.count; i++) {
        if (!among || among[i])
            vector_push(&contest.contenders, (struct contender){.function = i});
    }
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        attempt(profile, &contest, attempts[i]);
        drop_decided(profile, &contest);
    }
    vector_free(&contest.contenders);
    interner_free(&contest.taken);
}

void profile_name_functions(struct profile *profile)
{
    AUTO_FREE bool *sampled = allocate_zeroed(profile->functions.count, sizeof *sampled);
    vector_each (stack, &profile->stacks)
        sampled[profile->frames.items[stack->frame].function] = true;
    name_among(profile, NULL);
    name_among(profile, sampled);
}
