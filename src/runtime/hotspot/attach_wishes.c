#include "runtime/hotspot/attach_wishes.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/attach.h"
#include "runtime/hotspot/java_names.h"

#define PATIENCE (10 * SECOND)
#define DECIMAL 10

static struct error *collect(struct jvm *jvm)
{
    CLEANUP(buffer_free) struct buffer answer = {0};
    TRY(attach_ask(jvm, (struct attach_command){{"jcmd", "GC.run"}}, PATIENCE, &answer));
    if (strstr(buffer_text(&answer), "Explicit GC is disabled"))
        return error_with_fix(error_new("it runs with -XX:+DisableExplicitGC"), "Leave that out.");
    return NULL;
}

/* The histogram has names as Class.getName gives them: `a.B`, `[I`, `[La.B;`, `a.B/0x1f`. */
static void name_class(char *listed, struct buffer *name)
{
    for (char *dot = listed; (dot = strchr(dot, '.'));)
        *dot = '/';
    AUTO_FREE char *descriptor = text_format(*listed == '[' ? "%s" : "L%s;", listed);
    java_name_type(descriptor, name);
}

/* "   1:   COUNT   BYTES  NAME (MODULE)" */
static bool read_row(char *line, struct activity_record *row, struct buffer *name)
{
    char *at;
    if (!strtoull(line, &at, DECIMAL) || *at != ':')
        return false;
    row->count = strtoull(at + 1, &at, DECIMAL);
    row->bytes = strtoull(at, &at, DECIMAL);
    at += strspn(at, " ");
    char *module = strstr(at, " (");
    if (module)
        *module = '\0';
    name->size = 0;
    name_class(at, name);
    row->name = buffer_text(name);
    return row->count && *at;
}

static struct error *take_histogram(struct jvm *jvm)
{
    struct runtime_host *host = jvm->host;
    uint64_t start = clock_now();
    CLEANUP(buffer_free) struct buffer answer = {0};
    TRY(attach_ask(jvm, (struct attach_command){{"inspectheap", "-live"}}, PATIENCE, &answer));
    char *rest = buffer_text(&answer);
    if (!strstr(rest, "\nTotal"))
        return error_new("its answer is no whole class histogram");
    host->cover(host, ACTIVITY_HEAP_SHOT, 0, "the JVM's class histogram, which tells no holders");
    struct runtime_activity told = {.record = {.kind = ACTIVITY_HEAP_SHOT,
                                               .time = start,
                                               .duration = clock_now() - start,
                                               .count = 1,
                                               .name = "on request"}};
    host->tell(host, &told);
    told.record.kind = ACTIVITY_HEAP_TYPE;
    told.record.duration = 0;
    CLEANUP(buffer_free) struct buffer name = {0};
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (read_row(line, &told.record, &name))
            host->tell(host, &told);
    }
    return NULL;
}

bool attach_grant(struct jvm *jvm, enum wish wish)
{
    struct error *error =
        wish == WISH_COLLECT
            ? error_with_context(collect(jvm), "the JVM did not collect its garbage")
            : error_with_context(take_histogram(jvm), "the JVM gave no heap shot");
    if (!error)
        return true;
    jvm->host->note(jvm->host, error->cause,
                    error->fix ? error->fix : "Launch it with --trace heapshot.");
    error_free(error);
    return false;
}
