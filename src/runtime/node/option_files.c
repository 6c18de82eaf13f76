#include "runtime/node/option_files.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/node/launch.h"

#define FILE_BYTES (256 * KIB)
#define DEFAULT_CONFIGURATION "node.config.json"
#define OPTION_CHARACTERS "abcdefghijklmnopqrstuvwxyz-_"
#define SPACE " \t\r\n"
#define QUOTES "\"'\\"

/* NULL with errno set. A pipe is not opened, since what we read from it would be lost to Node. */
static char *read_text(const char *path)
{
    AUTO_CLOSE int descriptor = file_open_regular(-1, path, 0);
    if (descriptor < 0)
        return NULL;
    char *text = allocate_zeroed(FILE_BYTES + 1, 1);
    file_read_at(descriptor, 0, text, FILE_BYTES);
    return text;
}

static void see_options(struct option_files *files, const char *text)
{
    files->give_options = true;
    files->may_forbid_preloads |= strstr(text, "-permission") || strstr(text, "_permission") ||
                                  strstr(text, "\"permission\"") ||
                                  strstr(text, "experimental-policy");
}

/* Not in a comment, nor at the end of a longer name. */
static const char *find_variable(const char *text)
{
    for (const char *line = text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, SPACE);
        const char *exported = text_after(line, "export ");
        if (text_starts_with(exported ? exported + strspn(exported, SPACE) : line, "NODE_OPTIONS"))
            return line;
    }
    return NULL;
}

static void see_variables(struct option_files *files, const char *path)
{
    AUTO_FREE char *text = read_text(path);
    const char *options = text ? find_variable(text) : NULL;
    if (options)
        see_options(files, options);
    else if (!text && errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
        files->give_options = true;
}

static void see_configuration(struct option_files *files, const char *path)
{
    AUTO_FREE char *text = read_text(path);
    see_options(files, text ? text : "");
}

/* `rest` is the path, or else the remainder of a line for a shell. */
static void see_path(struct option_files *files, const char *rest,
                     void (*see)(struct option_files *files, const char *path))
{
    const char *start = rest + strspn(rest, QUOTES " ");
    AUTO_FREE char *word = text_format("%.*s", (int)strcspn(start, QUOTES " ;&|\n"), start);
    see(files, rest);
    see(files, word);
}

static void see_text(struct option_files *files, const char *text, const char *next_word)
{
    for (const char *at = text; (at = strstr(at, "--"));) {
        size_t length = strspn(at, OPTION_CHARACTERS);
        AUTO_FREE char *option = text_format("%.*s", (int)length, at);
        at += length;
        const char *rest = *at ? at + 1 : next_word;
        if (text_starts_with(option, "--env-file")) {
            see_path(files, rest, see_variables);
        } else if (text_starts_with(option, "--experimental-") &&
                   text_ends_with(option, "-config-file")) {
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

struct option_files option_files_read(char *const *command)
{
    struct option_files files = {.are_for_script = runs_package_script(command)};
    for (char *const *word = command; *word; word++)
        see_text(&files, *word, word[1] ? word[1] : "");
    if (files.are_for_script) {
        AUTO_FREE char *package = read_text("package.json");
        see_text(&files, package ? package : "", "");
    }
    return files;
}
