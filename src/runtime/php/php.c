#include "runtime/php/php.h"

#include "base/file.h"
#include "base/text.h"
#include "runtime/php/label.h"
#include "runtime/php/launch.h"
#include "runtime/php/shared_map.h"
#include "runtime/php/step.h"
#include "runtime/version_text.h"

#define VERSION_PREFIX "X-Powered-By: PHP/"
/* The JIT compiler's own frames are large. */
#define STACK_BYTES (63 * KIB)
/* With its JIT on, PHP runs compiled code long before it has been sampled so often. */
#define WARM_UP_SAMPLES 100
#define JIT_FIX                                                                    \
    "To switch it on, give PHP -d opcache.enable_cli=1 -d opcache.jit=tracing -d " \
    "opcache.jit_buffer_size=64M. That changes what is measured."

struct php {
    struct runtime_host *host;
    const struct image *image;
    struct symbol interpreter; /* in the process */
    struct short_row row;
    bool has_row;
    struct php_shared_map shared_map;
    bool has_sought_map;
    bool has_names;
    bool has_lines;
    bool has_compiled_code;
    uint64_t samples; /* in PHP's own binary */
};

static const struct problem problem_interpreted = {
    PROBLEM_ESTIMATED,
    "execute_ex stands for a PHP function that was interpreted, and nothing says which",
    "With opcache.jit=function, PHP compiles every function. That changes what is measured.",
};

static uint32_t stack_size(const char *program)
{
    return text_starts_with(program, "php") ? STACK_BYTES : 0;
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol interpreter;
    struct symbol other;
    if (!binary || !binary_find_export(binary, "zend_execute_ex", &other) ||
        !binary_find_export(binary, "execute_ex", &interpreter))
        return false;
    struct php *php = allocate(sizeof *php);
    *php = (struct php){.host = host, .image = mapping->image, .shared_map.descriptor = -1};
    php->interpreter = (struct symbol){interpreter.address + mapping->bias, interpreter.size};
    php->has_row = binary_info(binary)->word_size == sizeof(uint64_t) &&
                   php_find_row(binary, interpreter, &php->row);
    version_text_find(binary, ".rodata", VERSION_PREFIX, host->version, sizeof host->version);
    host->caused_perf_map = php_launch_asks_for_map(host->plan);
    *state = php;
    return true;
}

static bool name_code(void *state, struct code *code)
{
    struct php *php = state;
    if (!php_read_label(code))
        return false;
    php->has_names = true;
    php->has_lines |= code->lines.count > 0;
    php->has_compiled_code |= php_kind_of(code) == PHP_COMPILED;
    return true;
}

static void poll_php(void *state, uint64_t now)
{
    struct php *php = state;
    const struct process *process = php->host->process;
    bool may_be_fork = !php->host->plan || process->exec_time == process->start_time;
    if (may_be_fork && !php->has_sought_map)
        php_shared_map_open(&php->shared_map, process);
    php->has_sought_map = true;
    php_shared_map_poll(&php->shared_map, process, now, &php->host->code);
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct php *php = state;
    php->samples += walk->interrupted && place->mapping && place->mapping->image == php->image;
    if (php_is_jit_memory(place->mapping) && !place->code)
        php->has_compiled_code = true;
    php->has_compiled_code |= php_kind_of(place->code) == PHP_COMPILED;
    if (place->address - php->interpreter.address < php->interpreter.size && !walk->doubt)
        walk->doubt = &problem_interpreted;
    return php->has_row ? php_step(&php->row, walk, place) : STEP_DECLINED;
}

static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {"zend_gc_collect_cycles", "gc_mark_", "gc_scan",
                                            "gc_collect_", NULL};
    static const char *const compiler[] = {"compile_file",
                                           "compile_string",
                                           "zend_compile",
                                           "zendparse",
                                           "zend_optimize_",
                                           "zend_jit_op_array",
                                           NULL};
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_RUNTIME;
}

static const char *unnamed_fix(void *state)
{
    const struct php *php = state;
    if (php->has_names)
        return "PCRE's JIT does not name the code of regular expressions. With -d pcre.jit=0 they "
               "run more slowly, in functions that have names.";
    if (!php->host->plan)
        return "Start PHP under jitsight record, or with -d opcache.jit_debug=0x10.";
    return "Give PHP -d opcache.jit_debug=0x10, which -n or a cleared environment keeps us from "
           "setting. The code of regular expressions never has names; -d pcre.jit=0 avoids it.";
}

static bool has_jit_memory(const struct process *process)
{
    range_map_each (range, &process->mappings) {
        if (php_is_jit_memory(range->value))
            return true;
    }
    return false;
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    struct php *php = state;
    (void)given;
    outlook_waive(outlook, FEATURE_BIT(TIERS), "PHP's JIT has one tier");
    outlook_deny(outlook, FEATURE_BIT(INTERPRETED) | FEATURE_BIT(INLINING),
                 "PHP names only the function in which compiled code starts",
                 "With -d opcache.jit=function each is compiled apart. That changes what is "
                 "measured.");
    outlook_deny_events(outlook);
    php_shared_map_open(&php->shared_map, php->host->process);
    if (!php->has_names && !has_jit_memory(php->host->process))
        outlook_deny(outlook, FEATURES_OF_CODE, "PHP's JIT is off", JIT_FIX);
    else if (!php->has_names && php->shared_map.descriptor < 0)
        outlook_deny(outlook, FEATURES_OF_CODE, "PHP writes no perf map", unnamed_fix(state));
    if (php->has_compiled_code && !php->has_lines)
        outlook_deny(outlook, FEATURE_BIT(LINES), "the function JIT gives no lines",
                     "With -d opcache.jit=tracing, each trace has one.");
    outlook_limit(outlook, FEATURE_BIT(LINES), "all of a trace has the line of its start",
                  "Nothing adds the others.");
}

static void close_php(void *state)
{
    struct php *php = state;
    if (php->samples >= WARM_UP_SAMPLES && !php->has_compiled_code)
        php->host->note(
            php->host,
            "PHP's JIT is off or has compiled nothing, and interpreted functions have no frames",
            JIT_FIX);
    php_shared_map_close(&php->shared_map);
    free(php);
}

/* Without its JIT, a snippet would show no PHP function. Opcache passes over a file so new. */
static const char *const snippet_options[] = {"-dopcache.enable_cli=1", "-dopcache.jit=function",
                                              "-dopcache.jit_buffer_size=64M",
                                              "-dopcache.file_update_protection=0", NULL};

const struct runtime php_runtime = {
    .name = "php",
    .title = "PHP",
    .snippet = {.program = "php",
                .extension = ".php",
                .example = "<?php\n"
                           "function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }\n"
                           "echo fib(38), \"\\n\";\n",
                .options = snippet_options},
    .prepare_launch = php_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_php,
    .step = step,
    .classify_function = classify_function,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_php,
};
