#include "runtime/malloc/malloc.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

/* The dynamic linker fills in the platform, so that a 32-bit program finds a library of its own. */
#define LIBRARY(platform) "malloc/libjitsight-malloc-" platform ".so"
/* LD_PRELOAD has no way to quote these. */
#define SPECIAL_CHARACTERS " :$"
#define WORD_SIZE 8

static bool is_asked_for(const struct launch_plan *plan)
{
    return plan && plan->tracing && trace_request_has(&plan->tracing->request, ACTIVITY_MALLOC);
}

static void put_first(struct launch_plan *plan, const char *variable, const char *item)
{
    const char *own = getenv(variable);
    AUTO_FREE char *list = own && *own ? text_format("%s:%s", item, own) : text_copy(item);
    launch_plan_set(plan, variable, list);
}

static void prepare_launch(struct launch_plan *plan)
{
    if (!is_asked_for(plan))
        return;
    AUTO_FREE char *library = text_format("%s/" LIBRARY("x86_64"), plan->agent_directory);
    if (access(library, R_OK) != 0) {
        AUTO_FREE char *cause = text_format("malloc is not traced: cannot read '%s'", library);
        launch_plan_note(plan, cause, "Install jitsight whole, with `cmake --install`.");
        return;
    }
    if (strpbrk(plan->agent_directory, SPECIAL_CHARACTERS)) {
        AUTO_FREE char *cause =
            text_format("malloc is not traced: LD_PRELOAD cannot name '%s'", library);
        launch_plan_note(plan, cause, "Move jitsight to a path without a space, ':' or '$'.");
        return;
    }
    /* Ours comes first, so that an allocator of the user's own is the one that it wraps. */
    AUTO_FREE char *preload = text_format("%s/" LIBRARY("${PLATFORM}"), plan->agent_directory);
    put_first(plan, "LD_PRELOAD", preload);
    /* AddressSanitizer would end a program in which any library comes before its own. */
    put_first(plan, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* The dynamic linker may be run as a program, and has no interpreter either, but it has a name. */
static bool is_static(const struct binary *program)
{
    struct symbol section;
    return !*binary_info(program)->soname && binary_find_section(program, ".text", &section) &&
           !binary_find_section(program, ".interp", &section);
}

/* Claims no process. It speaks for those that never load the wrapper, which cannot say so. */
static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    (void)state;
    if (!is_asked_for(host->plan))
        return false;
    const struct binary *binary = mapping->image->binary;
    bool is_program = host->process->mappings.count == 1;
    if (binary_info(binary)->word_size != WORD_SIZE)
        host->note(host, "malloc is not traced in a 32-bit program", "Build it for 64 bits.");
    else if (is_program && is_static(binary))
        host->note(host, "malloc is not traced in a statically linked program",
                   "Link it dynamically.");
    return false;
}

const struct runtime malloc_runtime = {
    .name = "malloc",
    .prepare_launch = prepare_launch,
    .recognise = recognise,
};
