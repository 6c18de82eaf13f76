#include "own_command.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "library.h"

#define SHARED_NAME "/libjitsight.so"
#define SPACES " \t\n"

static bool try_program(char *program, const char *folder, size_t length, const char *rest)
{
    struct stat status;
    return length < PATH_MAX &&
           snprintf(program, PATH_MAX, "%.*s%s", (int)length, folder, rest) < PATH_MAX &&
           stat(program, &status) == 0 && S_ISREG(status.st_mode) && access(program, X_OK) == 0;
}

/* In an installed tree, or in the build folder. */
static bool find_beside_library(char *program)
{
    Dl_info info;
    char *path = dladdr(&library_sender, &info) ? realpath(info.dli_fname, NULL) : NULL;
    const char *name = path ? strrchr(path, '/') : NULL;
    bool found = name && strncmp(name, SHARED_NAME, strlen(SHARED_NAME)) == 0 &&
                 (try_program(program, path, name - path, "/../bin/jitsight") ||
                  try_program(program, path, name - path, "/../jitsight"));
    free(path);
    return found;
}

static bool find_program(char *program)
{
    const char *chosen = secure_getenv("JITSIGHT_PROGRAM");
    if (chosen && *chosen)
        return try_program(program, chosen, strlen(chosen), "");
    if (find_beside_library(program))
        return true;
    for (const char *folder = secure_getenv("PATH"); folder && *folder;) {
        size_t length = strcspn(folder, ":");
        if (*folder == '/' && try_program(program, folder, length, "/jitsight"))
            return true;
        folder += length + (folder[length] != '\0');
    }
    return false;
}

static void write_output_option(FILE *words, const char *output)
{
    fputs("--output=", words);
    for (const char *pid; (pid = strstr(output, "%p")); output = pid + strlen("%p"))
        fprintf(words, "%.*s%d", (int)(pid - output), output, getpid());
    fprintf(words, "%s%c", output, '\0');
}

/* Each with its terminator. */
static char *write_words(const char *output, const char *options, size_t *size)
{
    char *text = NULL;
    FILE *words = open_memstream(&text, size);
    if (!words)
        return NULL;
    fprintf(words, "jitsight%crecord%c--quiet%c--pid=%d%c", '\0', '\0', '\0', getpid(), '\0');
    if (output && *output)
        write_output_option(words, output);
    while (options && *(options += strspn(options, SPACES))) {
        size_t length = strcspn(options, SPACES);
        fprintf(words, "%.*s%c", (int)length, options, '\0');
        options += length;
    }
    if (fclose(words) == 0)
        return text;
    free(text);
    return NULL;
}

bool own_entry_sets(const char *entry, const char *variable)
{
    size_t length = strlen(variable);
    return strncmp(entry, variable, length) == 0 && entry[length] == '=';
}

/* What was preloaded into the program has no business in its recorder. */
static char **make_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    static char own[] = CHANNEL_OWN_VARIABLE "=1";
    char **entries = calloc(count + 2, sizeof *entries);
    if (!entries)
        return NULL;
    entries[0] = own;
    for (size_t from = 0, to = 1; from < count; from++) {
        if (!own_entry_sets(environ[from], "LD_PRELOAD") &&
            !own_entry_sets(environ[from], OWN_STARTUP_VARIABLE))
            entries[to++] = environ[from];
    }
    return entries;
}

int own_command_make(struct own_command *command, const char *output, const char *options)
{
    *command = (struct own_command){0};
    if (!find_program(command->program))
        return ENOENT;
    size_t size = 0;
    command->words = write_words(output, options, &size);
    command->arguments = calloc(size + 1, sizeof *command->arguments);
    command->environment = make_environment();
    if (!command->words || !command->arguments || !command->environment)
        return ENOMEM;
    for (size_t at = 0, count = 0; at < size; at += strlen(command->words + at) + 1)
        command->arguments[count++] = command->words + at;
    return 0;
}

void own_command_free(struct own_command *command)
{
    free(command->words);
    free(command->arguments);
    free(command->environment);
}
