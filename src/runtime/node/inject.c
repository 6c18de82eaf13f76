#include "runtime/node/inject.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/vector.h"
#include "runtime/intrusion.h"
#include "runtime/node/inspector.h"
#include "runtime/node/inspector_port.h"
#include "runtime/node/launch.h"

#define HOOK_FILE "node/hook.node"
#define LOAD_PATIENCE (20 * SECOND)
#define WORKER_PATIENCE (5 * SECOND)
#define PAUSE_MICROSECONDS 20000
/*
 * Node overruns its buffer if a read ends within the last four bytes of a frame. So all that it has
 * yet to answer must fit in one segment of loopback, which holds 32 KiB at first.
 */
#define UNANSWERED_BYTES (8 * KIB)

/* What our expression comes to. Messages are searched for it, whatever they are wrapped in. */
#define VERDICT "jitsight says: "
#define LOADED VERDICT "loaded"
#define STARTING VERDICT "it is starting"
#define VERDICT_LIMIT ((size_t)200)

/* The inspector answers before Node has an event loop, and touching that would crash it. */
#define HAS_STARTED "globalThis.process?.execArgv"

#define LIST_WORKERS \
    "{\"id\":2,\"method\":\"NodeWorker.enable\",\"params\":{\"waitForDebuggerOnStart\":false}}"
#define SESSION_KEY "\"sessionId\":\""
/*
 * At once, since a busy program may never get back to its event loop. If it does, it finds the
 * signal's second request to open the inspector, so that is closed again a whole turn later.
 */
#define CLOSE_INSPECTOR                                                           \
    "try { if (" HAS_STARTED ") setImmediate(setImmediate, process._debugEnd); }" \
    " finally { process._debugEnd(); }"

/* As a string of JSON, and so of JavaScript. */
static char *quoted(const char *text)
{
    struct buffer out = {0};
    buffer_add_byte(&out, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (uint8_t)*text < ' ')
            buffer_add_format(&out, "\\u%04x", *text);
        else
            buffer_add_byte(&out, *text);
    }
    buffer_add_byte(&out, '"');
    return buffer_text(&out);
}

static char *evaluation(const char *source)
{
    AUTO_FREE char *expression = quoted(source);
    return text_format("{\"id\":1,\"method\":\"Runtime.evaluate\","
                       "\"params\":{\"expression\":%s,\"silent\":true}}",
                       expression);
}

static char *load_command(const char *hook, const char *channel_names)
{
    AUTO_FREE char *path = quoted(hook);
    AUTO_FREE char *recorder = quoted(channel_names);
    AUTO_FREE char *source =
        text_format("(() => { if (!" HAS_STARTED ") return '" STARTING "';"
                    " try { const addon = { exports: { recorder: %s } }; process.dlopen(addon, %s);"
                    " return '" VERDICT "' + addon.exports.verdict; }"
                    " catch (error) { return '" VERDICT "' + error.message; } })()",
                    recorder, path);
    return evaluation(source);
}

/* The answer is left in `message`. */
static struct error *evaluate(struct inspector *inspector, const char *command, uint64_t deadline)
{
    TRY(inspector_send(inspector, command));
    do
        TRY(inspector_receive(inspector, deadline));
    while (!text_starts_with(buffer_text(&inspector->message), "{\"id\":1,"));
    return NULL;
}

static struct error *load_in_main_thread(struct inspector *inspector, const char *command)
{
    uint64_t deadline = clock_now() + LOAD_PATIENCE;
    TRY(evaluate(inspector, command, deadline));
    while (strstr(buffer_text(&inspector->message), STARTING)) {
        usleep(PAUSE_MICROSECONDS);
        TRY(evaluate(inspector, command, deadline));
    }
    const char *verdict = strstr(buffer_text(&inspector->message), VERDICT);
    if (verdict && text_starts_with(verdict, LOADED))
        return NULL;
    verdict = verdict ? verdict + strlen(VERDICT) : "it did not run our expression";
    return error_new("%.*s", (int)MIN(strcspn(verdict, "\""), VERDICT_LIMIT), verdict);
}

static struct error *send_to_worker(struct inspector *inspector, unsigned long session,
                                    const char *command)
{
    AUTO_FREE char *message = quoted(command);
    AUTO_FREE char *text = text_format("{\"id\":3,\"method\":\"NodeWorker.sendMessageToWorker\","
                                       "\"params\":{" SESSION_KEY "%lu\",\"message\":%s}}",
                                       session, message);
    return inspector_send(inspector, text);
}

struct workers {
    VECTOR(unsigned long) sessions;
    size_t asked, passed_on, answered; /* how many of them */
};

static void workers_free(struct workers *workers)
{
    vector_free(&workers->sessions);
}

static struct error *ask_more_workers(struct inspector *inspector, struct workers *workers,
                                      const char *command)
{
    size_t limit = workers->passed_on + UNANSWERED_BYTES / strlen(command) + 1;
    while (workers->asked < MIN(workers->sessions.count, limit))
        TRY(send_to_worker(inspector, workers->sessions.items[workers->asked++], command));
    return NULL;
}

/* Each worker is announced before the answer to the question for them. */
static struct error *load_in_workers(struct inspector *inspector, const char *command)
{
    uint64_t deadline = clock_now() + WORKER_PATIENCE;
    TRY(inspector_send(inspector, LIST_WORKERS));
    bool are_listed = false;
    bool is_refused = false;
    CLEANUP(workers_free) struct workers workers = {0};
    while (!are_listed || workers.answered < workers.sessions.count) {
        TRY(ask_more_workers(inspector, &workers, command));
        TRY(inspector_receive(inspector, deadline));
        const char *message = buffer_text(&inspector->message);
        const char *session = strstr(message, SESSION_KEY);
        are_listed |= text_starts_with(message, "{\"id\":2,");
        workers.passed_on += text_starts_with(message, "{\"id\":3,");
        if (session && strstr(message, "\"NodeWorker.attachedToWorker\"")) {
            vector_push(&workers.sessions, strtoul(session + strlen(SESSION_KEY), NULL, 10));
        } else if (strstr(message, VERDICT)) {
            workers.answered++;
            is_refused |= !strstr(message, LOADED);
        }
    }
    return is_refused ? error_new("one refused it") : NULL;
}

static struct error *load(struct runtime_host *host, struct inspector *inspector, const char *hook)
{
    AUTO_FREE char *command = load_command(hook, host->channel_names);
    TRY(load_in_main_thread(inspector, command));
    struct error *error = load_in_workers(inspector, command);
    if (error) {
        AUTO_FREE char *cause = text_format("a worker may lack our hook: %s", error->cause);
        host->note(host, cause, NODE_LAUNCH_FIX);
    }
    error_free(error);
    return NULL;
}

static struct error *inject(struct runtime_host *host)
{
    pid_t pid = host->process->pid;
    AUTO_FREE char *hook = text_format("%s/" HOOK_FILE, host->tracing->agent_directory);
    struct inspector_port port;
    if (!host->channel_names)
        return error_with_fix(error_new("it would have no channel to us"),
                              "Allow jitsight to listen on a Unix socket.");
    TRY(intrusion_check_visible(host->process, hook));
    TRY(inspector_port_open(host->process, &port));
    CLEANUP(inspector_close) struct inspector inspector;
    struct error *error = inspector_connect(&inspector, &port.listener);
    bool is_connected = !error;
    if (is_connected)
        error = load(host, &inspector, hook);
    if (port.was_open)
        return error;
    AUTO_FREE char *command = evaluation(CLOSE_INSPECTOR);
    if (is_connected)
        error_free(inspector_send(&inspector, command));
    if (!inspector_port_has_closed(pid, &port))
        warn_user("the inspector of process %d is still open, on port %u. To close it, have a "
                  "debugger evaluate process._debugEnd().",
                  pid, port.listener.port);
    return error;
}

struct error *node_inject(struct runtime_host *host)
{
    struct error *error = inject(host);
    if (error && !error->fix)
        error = error_with_fix(error, NODE_LAUNCH_FIX);
    return error_with_context(error, "cannot load our hook into process %d", host->process->pid);
}
