#include "serve/run_box.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/search_path.h"
#include "runtime/runtime.h"

#define RUNNING_LIMIT 8
#define RUN_NUMBER_LIMIT 100000
#define TITLE_LENGTH 60

static bool is_offered(const struct runtime *runtime)
{
    return runtime->snippet.program && search_path_has(runtime->snippet.program);
}

void run_box_list(struct json *json, const char *key)
{
    json_open_list(json, key);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (!is_offered(*runtime))
            continue;
        json_open_object(json, NULL);
        json_text(json, "name", (*runtime)->name);
        json_text(json, "title", (*runtime)->snippet.program);
        json_text(json, "example", (*runtime)->snippet.example);
        json_close_object(json);
    }
    json_close_list(json);
}

static const struct snippet_recipe *find_recipe(const char *vm)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (strcmp((*runtime)->name, vm) == 0 && is_offered(*runtime))
            return &(*runtime)->snippet;
    }
    return NULL;
}

static bool is_taken(const struct stage *stage, const char *path)
{
    vector_each (take, &stage->takes) {
        if (strcmp(take->path, path) == 0)
            return true;
    }
    struct stat status;
    return lstat(path, &status) == 0;
}

static struct error *choose_path(const struct stage *stage, char **path)
{
    for (unsigned number = 1; number < RUN_NUMBER_LIMIT; number++) {
        free(*path);
        *path = text_format("run-%u.jitsight", number);
        if (!is_taken(stage, *path))
            return NULL;
    }
    return error_with_fix(error_new("every name up to '%s' is taken", *path), "Remove some.");
}

static struct error *save_snippet(const char *path, const char *text)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 || !file_write_all(file, text, strlen(text)))
        return error_from_errno(errno, "cannot write '%s'", path);
    return NULL;
}

/* `command` ends with NULL. */
static struct error *start(struct stage *stage, const char *title, const char *const *command)
{
    AUTO_FREE char *path = NULL;
    TRY(choose_path(stage, &path));
    struct take_plan plan = {.kind = TAKE_RUN, .title = title, .path = path};
    for (; *command; command++)
        vector_push(&plan.words, *command);
    struct error *error = stage_add_take(stage, &plan);
    vector_free(&plan.words);
    return error;
}

/* The source goes into the recording, since the snippet's file goes with the server. */
static struct error *start_snippet(struct stage *stage, const char *scratch,
                                   const struct snippet_recipe *recipe, const char *text)
{
    if (!scratch)
        return error_with_fix(error_new("there is no folder to save the snippet in"),
                              "Set TMPDIR to one that you can write.");
    AUTO_FREE char *source =
        text_format("%s/snippet%zu%s", scratch, stage->takes.count + 1, recipe->extension);
    TRY(save_snippet(source, text));
    AUTO_FREE char *title = text_format("%s snippet", recipe->program);
    VECTOR(const char *) words = {0};
    vector_push(&words, "--embed-source");
    vector_push(&words, "--");
    vector_push(&words, recipe->program);
    for (const char *const *option = recipe->options; option && *option; option++)
        vector_push(&words, *option);
    vector_push(&words, source);
    vector_push(&words, NULL);
    struct error *error = start(stage, title, words.items);
    vector_free(&words);
    return error;
}

struct error *run_box_start(struct stage *stage, const char *scratch, const char *vm,
                            const char *text)
{
    if (!text[strspn(text, " \t\r\n")])
        return error_with_fix(error_new("there is nothing to run"), "Type it into the box.");
    if (stage_tend(stage) >= RUNNING_LIMIT)
        return error_with_fix(error_new("%d recordings are under way", RUNNING_LIMIT),
                              "End one first.");
    if (!*vm) {
        AUTO_FREE char *title = text_copy_n(text, MIN(strcspn(text, "\n"), TITLE_LENGTH));
        return start(stage, title, (const char *const[]){"--", "/bin/sh", "-c", text, NULL});
    }
    const struct snippet_recipe *recipe = find_recipe(vm);
    if (!recipe)
        return error_with_fix(error_new("'%s' is no VM on the PATH", vm), "Give a command.");
    return start_snippet(stage, scratch, recipe, text);
}
