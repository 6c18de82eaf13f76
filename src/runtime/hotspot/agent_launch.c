#include "runtime/hotspot/agent_launch.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/search_path.h"
#include "base/text.h"
#include "runtime/hotspot/attach.h"
#include "runtime/intrusion.h"
#include "target/procfs.h"

#define AGENT_FILE "jvm/libjitsight-jvm.so"
#define OPTIONS_VARIABLE "JAVA_TOOL_OPTIONS"
#define JDK_8_VARIABLE_BYTES 1024
#define LOAD_PATIENCE (10 * SECOND)
#define FIRST_SAMPLING_VERSION 11
#define SAMPLING_FIX "Use JDK 11 or later for --trace alloc."
#define INSTALL_FIX "Build jitsight with a JDK installed, and install it with `cmake --install`."

static struct error *check_installed(const char *agent)
{
    if (access(agent, R_OK) == 0)
        return NULL;
    return error_with_fix(error_new("a JVM cannot be traced without '%s'", agent), INSTALL_FIX);
}

/* What goes before a JVM's option on this program's command line; NULL if we do not know. */
static const char *option_prefix(const char *program)
{
    if (strcmp(program, "java") == 0)
        return "";
    return strcmp(program, "javac") == 0 ? "-J" : NULL;
}

/* The JVM announces this variable on standard error, and there is no other that it reads. */
static void add_to_variable(struct launch_plan *plan, const char *option)
{
    const char *own = getenv(OPTIONS_VARIABLE);
    char quote = strchr(option, '"') ? '\'' : '"';
    AUTO_FREE char *options =
        text_format("%s%s%c%s%c", own ? own : "", own ? " " : "", quote, option, quote);
    if (own && strlen(own) < JDK_8_VARIABLE_BYTES && strlen(options) >= JDK_8_VARIABLE_BYTES)
        launch_plan_note(plan,
                         "JVMs are not traced: with our agent, " OPTIONS_VARIABLE
                         " would be so long that JDK 8 ignores all of it",
                         "Shorten it, or record `java` itself.");
    else
        launch_plan_set(plan, OPTIONS_VARIABLE, options);
}

/* Only up to JDK 8 is the launcher's library in a folder named after the processor. */
static bool is_of_jdk_8(const char *launcher)
{
    AUTO_FREE char *path = search_path_find(launcher);
    if (!path)
        return false;
    int length = (int)(path_basename(path) - path);
    AUTO_FREE char *in_jre = text_format("%.*s../lib/amd64/jli", length, path);
    AUTO_FREE char *in_jdk = text_format("%.*s../jre/lib/amd64/jli", length, path);
    return access(in_jre, F_OK) == 0 || access(in_jdk, F_OK) == 0;
}

void agent_prepare_launch(struct launch_plan *plan)
{
    if (!(plan->tracing->request.kinds & AGENT_KINDS))
        return;
    const char *prefix = option_prefix(path_basename(plan->command[0]));
    if (prefix && trace_request_has(&plan->tracing->request, ACTIVITY_ALLOC) &&
        is_of_jdk_8(plan->command[0]))
        warn_user("JDK 8 cannot sample allocations. " SAMPLING_FIX);
    AUTO_FREE char *agent = text_format("%s/" AGENT_FILE, plan->agent_directory);
    /* A JVM does not start if it cannot load an agent. agent_check_launch tells the user. */
    if (access(agent, R_OK) != 0 || strchr(agent, '=') ||
        (strchr(agent, '"') && strchr(agent, '\'')))
        return;
    AUTO_FREE char *option = text_format("%s-agentpath:%s", prefix ? prefix : "", agent);
    if (prefix)
        launch_plan_insert_argument(plan, option);
    else
        add_to_variable(plan, option);
}

static bool has_agent(const struct process *process)
{
    range_map_each (range, &process->mappings) {
        if (text_ends_with(((const struct mapping *)range->value)->image->path, AGENT_FILE))
            return true;
    }
    return false;
}

struct sighting {
    bool has_code;
    bool has_agent;
};

static void look_at_mapping(void *context, const struct raw_mapping *mapping)
{
    struct sighting *sighting = context;
    sighting->has_code = true;
    sighting->has_agent |= strstr(mapping->path, AGENT_FILE) != NULL;
}

/* The kernel is asked, as our own list may lag. In doubt, it has the agent. */
bool agent_is_expected(const struct jvm *jvm)
{
    const struct runtime_host *host = jvm->host;
    if (!(host->tracing->request.kinds & AGENT_KINDS))
        return false;
    struct sighting sighting = {0};
    return !host->plan || !procfs_mappings(host->process->pid, look_at_mapping, &sighting) ||
           !sighting.has_code || sighting.has_agent;
}

void agent_check_launch(const struct jvm *jvm)
{
    struct runtime_host *host = jvm->host;
    if (!host->plan || !(host->tracing->request.kinds & AGENT_KINDS) || has_agent(host->process))
        return;
    AUTO_FREE char *agent = text_format("%s/" AGENT_FILE, host->plan->agent_directory);
    struct error *error = check_installed(agent);
    if (!error) {
        error = error_with_fix(
            error_new("a JVM started without our agent, so it has no --trace"),
            "If another JVM starts it, record `env java ...`. Otherwise keep " OPTIONS_VARIABLE
            " in its environment, and `=` out of jitsight's own path.");
    }
    host->note(host, error->cause, error->fix);
    error_free(error);
}

/* JDK 8 answers with the agent's result alone. */
static struct error *check_loaded(const char *answer)
{
    const char *labelled = text_after(answer, "return code: ");
    if (strcmp(labelled ? labelled : answer, "0\n") == 0)
        return NULL;
    return error_new("it answered '%.*s'", (int)MIN(strcspn(answer, "\n"), ATTACH_QUOTE_LIMIT),
                     answer);
}

static struct error *load(struct jvm *jvm, const char *agent)
{
    const struct runtime_host *host = jvm->host;
    const struct trace_request *request = &host->tracing->request;
    AUTO_FREE char *options = text_format("%" PRIu32 ":%" PRIu64 ":%s", request->kinds,
                                          request->interval, host->channel_names);
    CLEANUP(buffer_free) struct buffer answer = {0};
    TRY(attach_ask(jvm, (struct attach_command){{"load", agent, "true", options}}, LOAD_PATIENCE,
                   &answer));
    return check_loaded(buffer_text(&answer));
}

struct error *agent_inject(struct jvm *jvm)
{
    const struct runtime_host *host = jvm->host;
    const struct trace_request *request = &host->tracing->request;
    if (!(request->kinds & AGENT_KINDS))
        return NULL;
    if (trace_request_has(request, ACTIVITY_ALLOC) && jvm->layout.version &&
        jvm->layout.version < FIRST_SAMPLING_VERSION)
        return error_with_fix(error_new("JDK %u cannot sample allocations", jvm->layout.version),
                              SAMPLING_FIX);
    if (!host->channel_names)
        return error_with_fix(error_new("an agent would have no channel to us"),
                              "Allow jitsight to listen on a Unix socket.");
    AUTO_FREE char *agent = text_format("%s/" AGENT_FILE, host->tracing->agent_directory);
    TRY(check_installed(agent));
    TRY(intrusion_check_visible(host->process, agent));
    struct error *error = load(jvm, agent);
    if (error && !error->fix) {
        error = error_with_fix(error, "Its user must be able to read the agent, and it must not "
                                      "run with -XX:-EnableDynamicAgentLoading.");
    }
    return error_with_context(error, "cannot load our agent into process %d", host->process->pid);
}
