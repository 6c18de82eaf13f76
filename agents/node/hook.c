/* An addon that forwards V8's events to the recorder. Each isolate loads it for itself. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect.h"
#include "compilations.h"
#include "deopts.h"
#include "hook.h"
#include "invitation.h"
#include "lines.h"
#include "pauses.h"
#include "sender_activity.h"

#define TRAMPOLINE_LABEL "Builtin:InterpreterEntryTrampoline"
/* A list pauses the program, and may itself be too long for the channel. */
#define RELIST_LIMIT 4
#define PATH_SIZE 256

struct sender hook_sender;

/* V8 gives its handler no context, so what it needs is here. It is set once. */
static struct {
    pthread_once_t once;
    const char *version;
    v8_get_current_isolate *get_current_isolate;
    v8_set_handler *set_handler;
    v8_request_interrupt *request_interrupt;
    struct heap heap;
    bool heap_is_readable;
} hook = {.once = PTHREAD_ONCE_INIT};

/* Of the isolate that this thread runs. The collector's helpers, which report moves, have none. */
static _Thread_local struct {
    const char *address;
    bool is_guest; /* of a recorder that attached: it sends only code, and leaves with that one */
    bool is_leaving;
    bool listing;
    bool events_fit; /* our struct v8_event is V8's */
    const char *last_listed;
    unsigned relists;
    uint64_t drops_seen;
    struct bytecode_sizes sizes;
} isolate;

static bool label_starts_with(const struct v8_event *event, const char *prefix)
{
    size_t length = strlen(prefix);
    return event->label.length >= length && memcmp(event->label.text, prefix, length) == 0;
}

static bool is_builtin(const struct v8_event *event)
{
    return label_starts_with(event, "Builtin:") || label_starts_with(event, "BytecodeHandler:");
}

/*
 * A function that has no code of its own is listed with the builtin that stands in for it, and then
 * its label has no mark of a tier.
 */
static bool has_tier_mark(const struct v8_event *event)
{
    const char *end = event->label.text + event->label.length;
    const char *mark = memchr(event->label.text, ':', event->label.length);
    if (!mark || ++mark == end)
        return false;
    if (*mark == 'o' && mark + 1 < end)
        return mark[1] == '+' || mark[1] == '*';
    return *mark == '~' || *mark == '^' || *mark == '+' || *mark == '*';
}

/* A function's name may start with anything, a mark too. */
static bool is_in_a_binary(const char *address)
{
    Dl_info found;
    return dladdr(address, &found) != 0;
}

static bool is_stand_in(const struct v8_event *event)
{
    return event->function && event->code_type == V8_MACHINE_CODE &&
           (!has_tier_mark(event) || (isolate.listing && is_in_a_binary(event->start)));
}

static void note_trampoline(const struct v8_event *event)
{
    if (hook.heap_is_readable && event->label.length == strlen(TRAMPOLINE_LABEL) &&
        label_starts_with(event, TRAMPOLINE_LABEL)) {
        struct heap_bytes trampoline = {(const uint8_t *)event->start, event->size};
        isolate.sizes = bytecode_sizes_find(trampoline, isolate.address);
    }
}

static uint32_t listing_flags(const struct v8_event *event)
{
    if (!isolate.listing)
        return 0;
    if (isolate.relists)
        return CHANNEL_CODE_REPEATED;
    /* Builtins are younger than their thread: they came with the mapping of their binary. */
    return is_builtin(event) ? 0 : CHANNEL_CODE_EXISTING;
}

static void send_added(const struct v8_event *event)
{
    if (is_stand_in(event) || (isolate.listing && event->start == isolate.last_listed))
        return;
    isolate.last_listed = event->start;
    note_trampoline(event);
    bool bytecode = event->code_type == V8_BYTECODE;
    struct lines lines = {0};
    if (hook.heap_is_readable && event->function)
        lines = lines_read(&hook.heap, &isolate.sizes, event);
    struct sender_code code = {
        .address = (uintptr_t)event->start,
        .size = event->size,
        .flags = (bytecode ? CHANNEL_CODE_BYTECODE : 0) | listing_flags(event),
        .label = event->label.text,
        .label_length = event->label.length,
        .lines = lines.items,
        .line_count = lines.count,
        .bytes = bytecode || is_builtin(event) ? NULL : event->start,
    };
    sender_code_loaded(&hook_sender, &code);
    free(lines.items);
}

static v8_handler handle_event;

static void list_code(const char *address, void *context)
{
    (void)context;
    if (address != isolate.address)
        return;
    isolate.listing = true;
    isolate.last_listed = NULL;
    hook.set_handler(address, V8_LIST_EXISTING_CODE, handle_event);
    isolate.listing = false;
}

/* A drop voids all names. The heap cannot be walked within an event, but can in an interrupt. */
static void recover_from_drops(const struct v8_event *event)
{
    if (isolate.listing || !isolate.address || event->isolate != isolate.address ||
        !hook.request_interrupt || isolate.relists == RELIST_LIMIT ||
        !sender_has_recovered(&hook_sender, &isolate.drops_seen))
        return;
    isolate.relists++;
    hook.request_interrupt(isolate.address, list_code, NULL);
}

/* Another recorder may have come since this was asked for. */
static void leave(const char *address, void *context)
{
    (void)context;
    if (address == isolate.address && isolate.is_leaving)
        hook.set_handler(address, 0, NULL);
}

/* A handler cannot be removed within an event. */
static bool has_lost_host(void)
{
    if (!isolate.is_guest || sender_connect(&hook_sender))
        return false;
    if (!isolate.is_leaving && hook.request_interrupt)
        hook.request_interrupt(isolate.address, leave, NULL);
    isolate.is_leaving = true;
    return true;
}

static void handle_event(const struct v8_event *event)
{
    if (has_lost_host())
        return;
    if (isolate.listing) {
        /* It is the last field, so all the others are where we expect them. */
        isolate.events_fit = event->isolate == isolate.address;
        if (!isolate.events_fit)
            return;
    }
    if (event->type == V8_CODE_ADDED) {
        send_added(event);
        if (!isolate.listing && !isolate.is_guest)
            compilations_see_code(event);
        deopts_flush();
        recover_from_drops(event);
    } else if (event->type == V8_CODE_MOVED) {
        sender_code_moved(&hook_sender, (uintptr_t)event->start, (uintptr_t)event->destination,
                          CHANNEL_CODE_LINGERS);
    }
}

static void find_v8(void)
{
    v8_get_version *get_version = (v8_get_version *)dlsym(RTLD_DEFAULT, V8_GET_VERSION);
    hook.get_current_isolate =
        (v8_get_current_isolate *)dlsym(RTLD_DEFAULT, V8_GET_CURRENT_ISOLATE);
    hook.set_handler = (v8_set_handler *)dlsym(RTLD_DEFAULT, V8_SET_HANDLER);
    hook.request_interrupt = (v8_request_interrupt *)dlsym(RTLD_DEFAULT, V8_REQUEST_INTERRUPT);
    hook.version = get_version ? get_version() : "";
    hook.heap_is_readable = heap_open(&hook.heap, hook.version);
}

static void end_isolate(void *unused)
{
    (void)unused;
    deopts_flush();
    collect_withdraw();
    /* The first thread's heap lasts as long as the process. */
    if (gettid() != getpid())
        pauses_forget();
}

static void watch_activity(void *environment)
{
    node_add_cleanup *add_cleanup = dlsym(RTLD_DEFAULT, NODE_ADD_CLEANUP);
    if (!add_cleanup || add_cleanup(environment, end_isolate, NULL) != 0)
        return;
    pauses_watch(isolate.address);
    deopts_watch(isolate.address, hook.version);
    collect_offer(isolate.address);
}

bool hook_read_text(void *environment, void *exports, const char *name, char *text, size_t size)
{
    node_get_property *get_property = dlsym(RTLD_DEFAULT, NODE_GET_PROPERTY);
    node_read_string *read_string = dlsym(RTLD_DEFAULT, NODE_READ_STRING);
    void *value = NULL;
    return get_property && read_string && get_property(environment, exports, name, &value) == 0 &&
           read_string(environment, value, text, size, NULL) == 0;
}

/* Node reads such files only as a process starts, whatever a worker's arguments say. */
static void tell_of_dropped_options(void *environment, void *exports)
{
    char path[PATH_SIZE];
    if (gettid() != getpid() || !hook_read_text(environment, exports, "dropped", path, sizeof path))
        return;
    char cause[2 * PATH_SIZE];
    snprintf(cause, sizeof cause,
             "Node ran without the options in '%s', since jitsight had set NODE_OPTIONS", path);
    sender_note(&hook_sender, cause, "Set them in NODE_OPTIONS, or record `node` itself.");
}

/* Returns the verdict. */
static const char *join_as_guest(const char *current)
{
    if (!current || !hook.set_handler)
        return "its V8 has no code events";
    if (!sender_connect(&hook_sender))
        return "the hook cannot reach the recorder";
    isolate.address = current;
    isolate.is_guest = true;
    isolate.is_leaving = false;
    isolate.relists = 0;
    isolate.drops_seen = 0;
    list_code(current, NULL);
    if (isolate.events_fit)
        return "loaded";
    hook.set_handler(current, 0, NULL);
    return "its V8's code events have an unknown form";
}

__attribute__((visibility("default"))) void *napi_register_module_v1(void *environment,
                                                                     void *exports);

void *napi_register_module_v1(void *environment, void *exports)
{
    pthread_once(&hook.once, find_v8);
    const char *current = hook.get_current_isolate ? hook.get_current_isolate() : NULL;
    enum invitation invitation = invitation_take(environment, exports);
    if (invitation != INVITATION_NONE) {
        invitation_answer(environment, exports,
                          invitation == INVITATION_TAKEN ? join_as_guest(current)
                                                         : "another recorder has its hook");
        return exports;
    }
    if (!current || !hook.set_handler || current == isolate.address ||
        !sender_connect(&hook_sender))
        return exports;
    isolate.address = current;
    tell_of_dropped_options(environment, exports);
    watch_activity(environment);
    list_code(current, NULL);
    if (isolate.events_fit)
        compilations_watch(current);
    else
        hook.set_handler(current, 0, NULL);
    return exports;
}
