#include "cli/export_map.h"

#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "cli/export_map_file.h"
#include "launch/signals.h"
#include "output/map_lines.h"
#include "output/stream.h"
#include "profile/names.h"
#include "record/live_code.h"
#include "target/permissions.h"

/* Code is read often, since it may not last. A large map is written less often. */
#define POLL_INTERVAL_MS 100
#define REST_PER_WRITE 20

struct live_map {
    const struct map_export *request;
    struct live_code *live;
    struct profile profile; /* only its functions */
    struct code_layout layout;
    struct map_file file;
    bool is_unsaved;
    uint64_t next_save;
};

static bool is_standard_output(const char *output)
{
    return output && strcmp(output, "-") == 0;
}

static struct error *print_map(const struct profile *profile, const struct code_layout *layout)
{
    map_lines_write(stdout, profile, layout);
    return stream_finish(stdout, "the map");
}

struct error *map_export_selection(const struct map_export *request,
                                   const struct selection *selection)
{
    CLEANUP(code_layout_free) struct code_layout layout = {0};
    TRY(code_layout_fill(&layout, selection, request->unfold));
    if (!request->output || is_standard_output(request->output))
        return print_map(selection->profile, &layout);
    CLEANUP(map_file_free) struct map_file file = MAP_FILE_NONE;
    TRY(map_file_at(request->output, &file));
    return map_file_write(&file, selection->profile, &layout);
}

static uint32_t add_function(struct profile *profile, const struct source_function *source)
{
    struct profile_function function = {
        .name = profile_text(profile, *source->name ? source->name : UNKNOWN_NAME),
        .signature = profile_text(profile, source->signature),
        .module = profile_text(profile, source->module),
        .file = profile_text(profile, source->file),
        .line = source->line,
        .column = source->column,
        .flags = source->flags,
    };
    return profile_add_function(profile, &function);
}

static void take_range(void *context, const struct live_range *range)
{
    struct live_map *map = context;
    struct code_owner owner = {add_function(&map->profile, range->host),
                               range->inlined ? add_function(&map->profile, range->inlined) : 0};
    code_layout_put(&map->layout, range->start, range->end, owner);
}

static void read_news(struct live_map *map)
{
    struct live_code_sink sink = {take_range, map, map->request->unfold};
    map->is_unsaved |= live_code_poll(map->live, &sink);
}

static struct error *save(struct live_map *map)
{
    if (!map->is_unsaved)
        return NULL;
    map->is_unsaved = false;
    uint64_t start = clock_now();
    profile_name_functions(&map->profile);
    if (is_standard_output(map->request->output))
        return print_map(&map->profile, &map->layout);
    TRY(map_file_write(&map->file, &map->profile, &map->layout));
    map->next_save = start + (clock_now() - start) * REST_PER_WRITE;
    return NULL;
}

static bool is_alive(pid_t pid)
{
    struct error *gone = permissions_check_process(pid);
    bool alive = !gone;
    error_free(gone);
    return alive;
}

static struct error *follow_until_stopped(struct live_map *map, struct signals *signals)
{
    read_news(map);
    TRY(save(map));
    if (map->layout.ranges.count)
        warn_user("keeping '%s' current until the process ends. Ctrl-C stops.", map->file.path);
    else
        warn_user("waiting for JIT code in process %d. Ctrl-C stops.", map->request->pid);
    for (bool stopped = false; is_alive(map->request->pid);) {
        read_news(map);
        if (stopped)
            break;
        if (clock_now() >= map->next_save)
            TRY(save(map));
        poll(&(struct pollfd){signals_descriptor(signals), POLLIN, 0}, 1, POLL_INTERVAL_MS);
        stopped = signals_handle(signals);
    }
    return NULL;
}

static struct error *keep_map(struct live_map *map, struct signals *signals)
{
    const struct map_export *request = map->request;
    if (!request->output)
        TRY(map_file_of_process(live_code_process(map->live), &map->file));
    else if (!is_standard_output(request->output))
        TRY(map_file_at(request->output, &map->file));
    if (request->follow)
        TRY(follow_until_stopped(map, signals));
    else
        read_news(map);
    if (!map->layout.ranges.count)
        return live_code_explain_absence(map->live);
    TRY(save(map));
    if (map->file.path)
        warn_user("wrote '%s'.", map->file.path);
    return NULL;
}

struct error *map_export_live(const struct map_export *request, struct naming naming)
{
    struct live_map map = {.request = request, .file = MAP_FILE_NONE};
    TRY(live_code_open(request->pid, &map.live));
    profile_init(&map.profile);
    map.profile.naming = naming;
    /* Also without --follow, so that Ctrl-C leaves no half-written file behind. */
    struct signals *signals = NULL;
    struct error *error =
        is_standard_output(request->output) ? NULL : signals_open(NULL, NULL, &signals);
    if (!error)
        error = keep_map(&map, signals);
    signals_close(signals);
    map_file_free(&map.file);
    code_layout_free(&map.layout);
    profile_free(&map.profile);
    live_code_close(map.live);
    return error;
}
