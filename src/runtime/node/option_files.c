#include "runtime/node/option_files.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/node/hostile_option.h"
#include "runtime/node/launch.h"

#define FILE_BYTES (256 * KIB)
#define DEFAULT_CONFIGURATION "node.config.json"
#define OPTION_CHARACTERS "abcdefghijklmnopqrstuvwxyz-_"
#define SPACE " \t\r\n"
#define QUOTES "\"'\\"

static bool may_have_text(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode) && strcmp(path, "/dev/null") != 0;
}

/* Or NULL. A pipe is not opened, since what we read from it would be lost to Node. */
static char *read_text(const char *path, bool *is_unread)
{
    AUTO_CLOSE int descriptor = file_open_regular(-1, path, 0);
    if (descriptor < 0) {
        *is_unread |= may_have_text(path);
        return NULL;
    }
    char *text = allocate_zeroed(FILE_BYTES + 1, 1);
    file_read_at(descriptor, 0, text, FILE_BYTES);
    return text;
}

/* What a line gives to NODE_OPTIONS, or NULL. Within quotes it may run over several lines. */
static char *options_on(const char *line)
{
    const char *exported = text_after(line, "export ");
    const char *at =
        text_after(exported ? exported + strspn(exported, SPACE) : line, "NODE_OPTIONS");
    at = at ? text_after(at + strspn(at, SPACE), "=") : NULL;
    if (!at)
        return NULL;
    at += strspn(at, SPACE);
    const char *quote = *at && strchr("\"'`", *at) ? strchr(at + 1, *at) : NULL;
    return text_copy_n(at, quote ? (size_t)(quote - at) : strcspn(at, "\n"));
}

static void see_variables(struct option_files *files, const char *path)
{
    AUTO_FREE char *text = read_text(path, &files->has_unread_one);
    for (const char *line = text ? text : ""; *line; line += strcspn(line, "\n")) {
        line += strspn(line, SPACE);
        AUTO_FREE char *options = options_on(line);
        files->give_options |= options != NULL;
        if (options && !files->hostile_option)
            files->hostile_option = node_hostile_option_in(options);
    }
}

static void see_configuration(struct option_files *files, const char *path)
{
    AUTO_FREE char *text = read_text(path, &files->has_unread_one);
    files->give_options = true;
    if (text && (strstr(text, "\"permission\"") || strstr(text, "-permission\"") ||
                 strstr(text, "_permission\"") || strstr(text, "experimental-policy")))
        files->hostile_option = "the permissions in its configuration file";
}

/* `rest` is the path, or else the remainder of a line for a shell. */
static void see_path(struct option_files *files, const char *rest,
                     void (*see)(struct option_files *files, const char *path))
{
    const char *start = rest + strspn(rest, QUOTES " ");
    AUTO_FREE char *word = text_copy_n(start, strcspn(start, QUOTES " ;&|\n"));
    see(files, rest);
    if (strcmp(word, rest) != 0)
        see(files, word);
}

static void see_text(struct option_files *files, const char *text, const char *next_word,
                     bool has_variable)
{
    for (const char *at = text; (at = strstr(at, "--"));) {
        size_t length = strspn(at, OPTION_CHARACTERS);
        AUTO_FREE char *option = text_copy_n(at, length);
        at += length;
        const char *rest = *at ? at + 1 : next_word;
        if (text_starts_with(option, "--env-file") && !has_variable) {
            see_path(files, rest, see_variables);
        } else if (text_starts_with(option, "--experimental-") &&
                   text_ends_with(option, "-config-file")) {
            if (!strstr(option, "-default-"))
                see_path(files, rest, see_configuration);
            see_configuration(files, DEFAULT_CONFIGURATION);
        }
    }
}

static bool runs_package_script(char *const *command)
{
    static const char *const managers[] = {"npm", "pnpm", "yarn", NULL};
    const char *name = path_basename(command[0]);
    const char *rest = node_is_program(name) && command[1] ? text_after(command[1], "--run") : NULL;
    return text_starts_with_any(name, managers) || (rest && (!*rest || *rest == '='));
}

struct option_files option_files_read(char *const *command, bool has_variable)
{
    struct option_files files = {.are_for_script = runs_package_script(command)};
    for (char *const *word = command; *word; word++)
        see_text(&files, *word, word[1] ? word[1] : "", has_variable);
    if (files.are_for_script) {
        AUTO_FREE char *package = read_text("package.json", &(bool){false});
        see_text(&files, package ? package : "", "", has_variable);
    }
    return files;
}
