#include "serve/routes.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "output/viewer/page.h"
#include "serve/run_box.h"

#define PROFILE_PART "profile"

struct call {
    struct site *site;
    const struct http_request *request;
    struct http_response *response;
};

struct route {
    const char *path; /* one that ends with '*' is a prefix */
    bool is_post;
    /* It writes nothing before it fails. */
    struct error *(*answer)(const struct call *call);
};

static struct error *refuse(const struct call *call, enum http_status status, struct error *error)
{
    call->response->status = status;
    return error;
}

static struct error *get_page(const struct call *call)
{
    call->response->type = "text/html; charset=utf-8";
    viewer_page_for_server(call->response->out);
    return NULL;
}

static struct error *get_part(const struct call *call)
{
    struct stage *stage = &call->site->stage;
    const char *name = text_after(call->request->path, "/parts/");
    const char *edition = http_argument(call->request, "edition");
    bool is_profile = strcmp(name, PROFILE_PART) == 0;
    bool is_stale = !is_profile && *edition && strtoull(edition, NULL, 10) != stage->edition;
    if (is_profile)
        TRY(stage_refresh(stage));
    if (is_stale || !viewer_part_write(&stage->subject, name, call->response->out))
        call->response->status = HTTP_NO_CONTENT;
    call->response->type = "application/octet-stream";
    call->response->edition = stage->edition;
    return NULL;
}

static const char *state_of(const struct take *take, bool has_file)
{
    if (!take->recorder)
        return "ended";
    if (!has_file)
        return "starting";
    return take->is_paused ? "paused" : "sampling";
}

static void describe_take(struct json *json, struct take *take)
{
    static const char *const kinds[] = {
        [TAKE_ATTACH] = "attach", [TAKE_LAUNCH] = "launch", [TAKE_RUN] = "run"};
    struct stat file = {0};
    bool has_file = take_look(take, &file);
    AUTO_FREE char *version =
        text_format("%llu-%lld", (unsigned long long)file.st_ino, (long long)file.st_size);
    json_open_object(json, NULL);
    json_text(json, "title", take->title);
    json_text(json, "file", has_file ? take->path : "");
    json_text(json, "version", has_file ? version : "");
    json_text(json, "state", state_of(take, has_file));
    json_text(json, "kind", kinds[take->kind]);
    json_signed(json, "exit_status", take->exit_status);
    json_text(json, "output", buffer_text(&take->output_tail));
    json_close_object(json);
}

static struct error *get_status(const struct call *call)
{
    struct stage *stage = &call->site->stage;
    struct json json = {.out = call->response->out};
    call->response->type = "application/json";
    json_open_object(&json, NULL);
    json_text(&json, "given", stage->given.profile ? stage->given.files[0] : "");
    json_number(&json, "shown", stage->shown);
    json_open_list(&json, "recordings");
    vector_each (take, &stage->takes)
        describe_take(&json, take);
    json_close_list(&json);
    json_bool(&json, "allows_run", call->site->allows_run);
    if (call->site->allows_run)
        run_box_list(&json, "vms");
    json_close_object(&json);
    return NULL;
}

static struct error *steer(const struct call *call, enum steering_action action)
{
    struct take *take = stage_take(&call->site->stage);
    if (!take)
        return error_with_fix(error_new("what is shown is not being recorded"),
                              "Start the viewer with -p PID or -- COMMAND.");
    AUTO_FREE char *saved = NULL;
    TRY(take_steer(take, action, &saved));
    fputs(saved, call->response->out);
    return NULL;
}

static bool is_ticked(const struct call *call, const char *name)
{
    return strcmp(http_argument(call->request, name), "1") == 0;
}

static struct error *post_start(const struct call *call)
{
    bool collects = is_ticked(call, "collect");
    if (collects)
        TRY(steer(call, STEERING_STOP));
    if (is_ticked(call, "clear"))
        TRY(steer(call, STEERING_CLEAR));
    return steer(call, collects ? STEERING_COLLECT_AND_START : STEERING_START);
}

static struct error *post_stop(const struct call *call)
{
    return steer(call, STEERING_STOP);
}

static struct error *post_clear(const struct call *call)
{
    return steer(call, STEERING_CLEAR);
}

static struct error *post_save(const struct call *call)
{
    return steer(call, STEERING_SNAPSHOT);
}

static struct error *post_show(const struct call *call)
{
    uint64_t number;
    TRY(units_parse_count(http_argument(call->request, "number"), 0, UINT32_MAX, &number));
    return stage_show(&call->site->stage, number) ? NULL : error_new("there is no such recording");
}

static struct error *check_allowed(const struct call *call)
{
    if (call->site->allows_run)
        return NULL;
    return refuse(call, HTTP_FORBIDDEN,
                  error_with_fix(error_new("this viewer starts and ends no program"),
                                 "Start it with --allow-run."));
}

static struct error *post_run(const struct call *call)
{
    TRY(check_allowed(call));
    const struct http_request *request = call->request;
    if (strlen(request->body) != request->body_size)
        return error_new("the text has a zero byte");
    return run_box_start(&call->site->stage, call->site->scratch, http_argument(request, "vm"),
                         request->body);
}

static struct error *post_end(const struct call *call)
{
    TRY(check_allowed(call));
    const struct take *take = stage_take(&call->site->stage);
    if (!take || take->kind != TAKE_RUN)
        return error_with_fix(error_new("only what the page has run can be ended from it"),
                              "Press Ctrl-C where the viewer was started.");
    take_signal(take, SIGTERM);
    return NULL;
}

static const struct route routes[] = {
    {"/", false, get_page},
    {"/parts/*", false, get_part},
    {"/live/status", false, get_status},
    {"/live/start", true, post_start},
    {"/live/stop", true, post_stop},
    {"/live/clear", true, post_clear},
    {"/live/save", true, post_save},
    {"/live/show", true, post_show},
    {"/live/run", true, post_run},
    {"/live/end", true, post_end},
};

static bool matches(const struct route *route, const char *path)
{
    size_t fixed = strcspn(route->path, "*");
    return strncmp(route->path, path, fixed) == 0 && (route->path[fixed] || !path[fixed]);
}

static struct error *dispatch(const struct call *call)
{
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!matches(route, call->request->path))
            continue;
        if (route->is_post != call->request->is_post)
            return refuse(call, HTTP_WRONG_METHOD,
                          error_new("this needs %s", route->is_post ? "POST" : "GET"));
        return route->answer(call);
    }
    return refuse(call, HTTP_NOT_FOUND, error_new("there is no such page"));
}

void routes_answer(void *context, const struct http_request *request,
                   struct http_response *response)
{
    struct site *site = context;
    stage_tend(&site->stage);
    struct error *error = dispatch(&(struct call){site, request, response});
    if (!error)
        return;
    if (response->status == HTTP_OK)
        response->status = HTTP_BAD_REQUEST;
    fprintf(response->out, "%s.%s%s\n", error->cause, error->fix ? " " : "",
            error->fix ? error->fix : "");
    error_free(error);
}
