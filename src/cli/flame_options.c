#include "cli/flame_options.h"

#include "base/units.h"
#include "output/export/flame.h"

#define LEAST_WIDTH 400
#define MOST_WIDTH 100000

static struct flame_options *given(void *settings)
{
    struct flame_options *options = settings;
    options->is_given = true;
    return options;
}

static struct error *set_inverted(void *settings, const char *value)
{
    (void)value;
    given(settings)->inverted = true;
    return NULL;
}

static struct error *set_title(void *settings, const char *value)
{
    given(settings)->title = value;
    return NULL;
}

static struct error *set_width(void *settings, const char *value)
{
    uint64_t width;
    TRY(units_parse_count(value, LEAST_WIDTH, MOST_WIDTH, &width));
    given(settings)->width = width;
    return NULL;
}

static struct error *set_min_width(void *settings, const char *value)
{
    char *end;
    double width = strtod(value, &end);
    if (end == value || *end || !(width >= 0 && width <= MOST_WIDTH))
        return error_with_fix(error_new("'%s' is not a width", value),
                              "Give a number of pixels, such as 0.5.");
    given(settings)->has_min_width = true;
    given(settings)->min_width = width;
    return NULL;
}

static struct error *set_palette(void *settings, const char *value)
{
    static const char *const names[] = {
        [PALETTE_TIER] = "tier", [PALETTE_MODULE] = "module", [PALETTE_HOT] = "hot", NULL};
    size_t index;
    TRY(option_choose(value, names, &index));
    given(settings)->palette = index;
    return NULL;
}

const struct command_option flame_options[] = {
    {"inverted", 0, NULL, "Start from the innermost frames, and hang their callers below them",
     set_inverted},
    {"title", 0, "TEXT", "The heading", set_title},
    {"width", 0, "PIXELS", "A fixed width (default: the window's, or 1200 as an image)", set_width},
    {"min-width", 0, "PIXELS", "Leave out narrower frames (default: 0.1)", set_min_width},
    {"palette", 0, "NAME", "Colour by tier (default) or module, or in hot colours; not for diff",
     set_palette},
    {0},
};
