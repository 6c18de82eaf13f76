#include "record/sampler_choice.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/search_path.h"
#include "base/text.h"
#include "runtime/runtime.h"
#include "target/images.h"

#define USUAL_STACK_SIZE (32 * KIB)
#define SHELL_SEPARATORS " \t\n;&|()`'\""
#define SCRIPT_LINE_LIMIT 256 /* the kernel's */

struct words {
    VECTOR(char *) all;
};

static void words_free(struct words *words)
{
    vector_each (word, &words->all)
        free(*word);
    vector_free(&words->all);
}

/* Near enough to how a shell would, since a wrong guess costs only the best settings. */
static void words_split(struct words *words, const char *text)
{
    while (*(text += strspn(text, SHELL_SEPARATORS))) {
        size_t length = strcspn(text, SHELL_SEPARATORS);
        vector_push(&words->all, text_copy_n(text, length));
        text += length;
    }
}

static struct words words_of_command(char *const *command)
{
    struct words words = {0};
    vector_push(&words.all, text_copy(*command));
    while (*++command)
        words_split(&words, *command);
    return words;
}

static uint32_t stack_size_of(const char *program)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        uint32_t size = (*runtime)->stack_size ? (*runtime)->stack_size(path_basename(program)) : 0;
        if (size)
            return size;
    }
    return 0;
}

uint32_t sampler_choice_stack_size(const struct record_options *options,
                                   const struct targets *targets)
{
    if (options->stack_size)
        return options->stack_size;
    uint32_t largest = 0;
    if (options->command) {
        CLEANUP(words_free) struct words words = words_of_command(options->command);
        vector_each (word, &words.all) {
            uint32_t size = stack_size_of(*word);
            largest = MAX(largest, size);
        }
    }
    vector_each (pid, &targets->pids) {
        struct task_stat stat = {0};
        procfs_stat(*pid, 0, &stat);
        uint32_t size = stack_size_of(stat.name);
        largest = MAX(largest, size ? size : USUAL_STACK_SIZE);
    }
    return largest ? largest : USUAL_STACK_SIZE;
}

static bool binary_needs_capture(struct binary *binary)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if ((*runtime)->can_capture && (*runtime)->can_capture(binary))
            return true;
    }
    return false;
}

static bool is_launcher(const char *program)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        for (const char *const *name = (*runtime)->launchers; name && *name; name++) {
            if (strcmp(program, *name) == 0)
                return true;
        }
    }
    return false;
}

/* Adds the words of a script's `#!` line to `interpreter`. */
static bool program_needs_capture(const char *word, struct words *interpreter)
{
    if (is_launcher(path_basename(word)))
        return true;
    AUTO_FREE char *path = search_path_find(word);
    int descriptor = path ? file_open_regular(-1, path, 0) : -1;
    if (descriptor < 0)
        return false;
    char line[SCRIPT_LINE_LIMIT + 1] = "";
    file_read_at(descriptor, 0, line, SCRIPT_LINE_LIMIT);
    if (text_starts_with(line, "#!")) {
        close(descriptor);
        line[strcspn(line, "\n")] = '\0';
        words_split(interpreter, text_after(line, "#!"));
        return false;
    }
    struct binary *binary;
    struct error *error = binary_open(descriptor, path, -1, &binary);
    if (error) {
        error_free(error);
        return false;
    }
    bool needs = binary_needs_capture(binary);
    binary_release(binary);
    return needs;
}

static bool word_needs_capture(const char *word)
{
    CLEANUP(words_free) struct words interpreter = {0};
    CLEANUP(words_free) struct words unfollowed = {0};
    bool needs = program_needs_capture(word, &interpreter);
    for (size_t i = 0; i < interpreter.all.count && !needs; i++)
        needs = program_needs_capture(interpreter.all.items[i], &unfollowed);
    return needs;
}

/* To any other program, a word that happens to name a VM may be a folder or a pattern. */
static bool runs_its_arguments(const char *program)
{
    static const char *const wrappers[] = {
        "bash",   "chrt",    "dash", "env",    "ionice",  "nice", "nohup",   "numactl", "prlimit",
        "setsid", "setpriv", "sh",   "stdbuf", "taskset", "time", "timeout", "unshare", "zsh",
    };
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (strcmp(path_basename(program), wrappers[i]) == 0)
            return true;
    }
    return false;
}

enum first_vm {
    FIRST_VM_UNSEEN,
    FIRST_VM_CAPTURED,
    FIRST_VM_OTHER,
};

static enum first_vm find_first_vm(char *const *command)
{
    CLEANUP(words_free) struct words words = words_of_command(command);
    vector_each (word, &words.all) {
        if (word_needs_capture(*word))
            return FIRST_VM_CAPTURED;
        if (stack_size_of(*word))
            return FIRST_VM_OTHER;
        if (!runs_its_arguments(*command))
            break;
    }
    return FIRST_VM_UNSEEN;
}

/* The stacks of traced events come from the program itself, and so without a capture. */
bool sampler_choice_for_launch(const struct record_options *options)
{
    if (options->sampler == SAMPLER_PERF || options->tracing.request.kinds)
        return false;
    enum first_vm first = find_first_vm(options->command);
    if (options->sampler == SAMPLER_SUSPEND)
        return first != FIRST_VM_OTHER;
    return first == FIRST_VM_CAPTURED &&
           sampler_can_capture_child(options->event, options->interval);
}

struct mapping_search {
    struct process process;
    struct images images;
    bool needs_capture;
};

static void search_mapping(void *context, const struct raw_mapping *raw)
{
    struct mapping_search *search = context;
    if (search->needs_capture || !raw->inode)
        return;
    struct binary *binary = images_resolve(&search->images, &search->process, raw).image->binary;
    search->needs_capture = binary && binary_needs_capture(binary);
}

bool sampler_choice_for_attach(const struct targets *targets)
{
    struct mapping_search search = {0};
    for (size_t i = 0; i < targets->pids.count && !search.needs_capture; i++) {
        process_init(&search.process, targets->pids.items[i], NULL);
        procfs_mappings(targets->pids.items[i], search_mapping, &search);
        process_free(&search.process);
    }
    images_free(&search.images);
    return search.needs_capture;
}

bool sampler_choice_drops_unwritten(pid_t pid, int descriptor)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if ((*runtime)->drops_unwritten && (*runtime)->drops_unwritten(pid, descriptor))
            return true;
    }
    return false;
}
