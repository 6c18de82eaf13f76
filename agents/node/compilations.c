#include "compilations.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "hook.h"
#include "sender_activity.h"

#define NANOSECONDS_A_MICROSECOND 1000
#define NAME_SIZE 512

enum compiler {
    NO_COMPILER,
    MAGLEV,   /* tells of its code, and then of the times */
    TURBOFAN, /* the other way round */
};

enum phase {
    PREPARE,
    EXECUTE,
    FINALIZE,
};

struct histogram {
    const char *name;
    enum compiler compiler;
    enum phase phase;
};

static const struct histogram histograms[] = {
    {"V8.MaglevOptimizePrepare", MAGLEV, PREPARE},
    {"V8.MaglevOptimizeExecute", MAGLEV, EXECUTE},
    {"V8.MaglevOptimizeFinalize", MAGLEV, FINALIZE},
    {"V8.TurboFanOptimizePrepare", TURBOFAN, PREPARE},
    {"V8.TurboFanOptimizeExecute", TURBOFAN, EXECUTE},
    {"V8.TurboFanOptimizeFinalize", TURBOFAN, FINALIZE},
    {"V8.TurboFanOptimizeForOnStackReplacementPrepare", TURBOFAN, PREPARE},
    {"V8.TurboFanOptimizeForOnStackReplacementExecute", TURBOFAN, EXECUTE},
    {"V8.TurboFanOptimizeForOnStackReplacementFinalize", TURBOFAN, FINALIZE},
};

/* The half of a compilation that has come. Any other event ends its wait for the other half. */
static _Thread_local struct {
    enum compiler compiler;
    uint64_t duration;
    uint64_t code_size;
    char name[NAME_SIZE];
} half;

struct text {
    const char *at;
    size_t length;
};

static bool skip(struct text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->at, prefix, length) != 0)
        return false;
    *text = (struct text){text->at + length, text->length - length};
    return true;
}

static void cut_last_field(struct text *text)
{
    const char *colon = memrchr(text->at, ':', text->length);
    if (colon)
        text->length = colon - text->at;
}

/* With whatever is known: a name without a time, or a time without a name. */
static void send_half(void)
{
    if (half.compiler == NO_COMPILER)
        return;
    struct sender_activity activity = {.kind = ACTIVITY_COMPILE,
                                       .duration = half.duration,
                                       .bytes = half.code_size,
                                       .name = half.name,
                                       .detail = half.compiler == MAGLEV ? "Maglev" : "TurboFan"};
    sender_activity(&hook_sender, &activity, SENDER_HURRIED);
    half.compiler = NO_COMPILER;
    half.duration = half.code_size = 0;
    half.name[0] = '\0';
}

/* V8 asks again at each use of one that we decline, so most are told by their first letter. */
static void *create_histogram(const char *name, int least, int most, size_t buckets)
{
    (void)least;
    (void)most;
    (void)buckets;
    struct text rest = {name, strlen(name)};
    if (!skip(&rest, "V8.M") && !skip(&rest, "V8.T"))
        return NULL;
    for (size_t row = 0; row < sizeof histograms / sizeof *histograms; row++)
        if (strcmp(name, histograms[row].name) == 0)
            return (void *)&histograms[row];
    return NULL;
}

static void add_sample(void *handle, int microseconds)
{
    const struct histogram *histogram = handle;
    /* An addon of the program's own may have taken over only the making of histograms. */
    if ((uintptr_t)handle - (uintptr_t)histograms >= sizeof histograms)
        return;
    if (histogram->phase == PREPARE && (histogram->compiler != MAGLEV || half.compiler != MAGLEV))
        send_half();
    half.compiler = histogram->compiler;
    half.duration += microseconds > 0 ? (uint64_t)microseconds * NANOSECONDS_A_MICROSECOND : 0;
    if (histogram->phase == FINALIZE && histogram->compiler == MAGLEV)
        send_half();
}

/* Takes "TAG:MARK" from the label, and leaves "NAME SCRIPT:LINE:COLUMN". */
static enum compiler take_compiler(struct text *label)
{
    const char *colon = memchr(label->at, ':', label->length);
    if (!colon)
        return NO_COMPILER;
    *label = (struct text){colon + 1, label->at + label->length - colon - 1};
    skip(label, "o");
    enum compiler compiler = skip(label, "+") ? MAGLEV : skip(label, "*") ? TURBOFAN : NO_COMPILER;
    skip(label, "'");
    return compiler;
}

static void see_machine_code(struct text label, size_t size)
{
    enum compiler compiler = take_compiler(&label);
    if (compiler != TURBOFAN || half.compiler != TURBOFAN)
        send_half();
    if (compiler == NO_COMPILER)
        return;
    half.compiler = compiler;
    half.code_size = size;
    const char *stand_in = label.length && *label.at == ' ' ? "(anonymous)" : "";
    snprintf(half.name, sizeof half.name, "%s%.*s", stand_in, (int)label.length, label.at);
    if (compiler == TURBOFAN)
        send_half();
}

/* A script's own code has no name. V8 takes a CommonJS module for an eval that has a file. */
static void see_bytecode(struct text label)
{
    send_half();
    if (!skip(&label, "Script:~ ") && !skip(&label, "Eval:~ "))
        return;
    cut_last_field(&label);
    cut_last_field(&label);
    if (!label.length)
        return;
    char name[CHANNEL_TEXT_LIMIT + 1];
    snprintf(name, sizeof name, "%.*s", (int)label.length, label.at);
    struct sender_activity activity = {.kind = ACTIVITY_LOAD, .name = name, .detail = "script"};
    sender_activity(&hook_sender, &activity, SENDER_HURRIED);
}

void compilations_see_code(const struct v8_event *event)
{
    struct text label = {event->label.text, event->label.length};
    if (!event->function)
        return;
    if (event->code_type == V8_BYTECODE)
        see_bytecode(label);
    else
        see_machine_code(label, event->size);
}

void compilations_watch(const char *isolate)
{
    sender_coverage(&hook_sender, ACTIVITY_LOAD, 0,
                    "every named script compiled since the hook was loaded");
    v8_set_sample_function *set_sample = dlsym(RTLD_DEFAULT, V8_SET_SAMPLE_FUNCTION);
    v8_set_histogram_function *set_create = dlsym(RTLD_DEFAULT, V8_SET_HISTOGRAM_FUNCTION);
    if (!set_sample || !set_create)
        return;
    set_sample(isolate, add_sample);
    set_create(isolate, create_histogram);
    sender_coverage(&hook_sender, ACTIVITY_COMPILE, 0,
                    "V8's own times, which it gives for Maglev and TurboFan only");
}
