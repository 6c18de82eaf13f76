#include "reference.h"

#include <string.h>

#include "base/text.h"

/* More than any command's settings take. */
#define SETTINGS_ROOM 65536
#define HINT_LENGTH 60

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words;
}

/* The parser has no list of them but the one that it shows for a wrong value. */
static char *ask_for_choices(const struct command_option *option)
{
    if (!is_among(option->value,
                  (const char *const[]){"FORMAT", "LIST", "NAME", "SYNTAX", "WHAT", NULL}))
        return NULL;
    AUTO_FREE void *settings = allocate_zeroed(1, SETTINGS_ROOM);
    struct error *error = option->apply(settings, "????????");
    const char *list = error && error->fix ? text_after(error->fix, "Choose ") : NULL;
    char *choices = list ? text_copy(list) : NULL;
    error_free(error);
    return choices;
}

enum completion reference_completion(const struct command_option *option)
{
    AUTO_FREE char *choices = ask_for_choices(option);
    if (choices)
        return COMPLETE_CHOICE;
    if (is_among(option->value, (const char *const[]){"FILE", "OUT", "PATH", NULL}))
        return COMPLETE_FILE;
    return strcmp(option->name, "pid") == 0 ? COMPLETE_PID : COMPLETE_NOTHING;
}

void reference_write_choices(FILE *out, const struct command_option *option)
{
    AUTO_FREE char *choices = ask_for_choices(option);
    const char *space = "";
    for (char *rest = choices, *word; (word = strsep(&rest, ", ."));) {
        if (!*word || strcmp(word, "or") == 0)
            continue;
        fprintf(out, "%s%s", space, word);
        space = " ";
    }
}

void reference_write_hint(FILE *out, const char *help, const char *special)
{
    for (const char *start = help;
         *help && *help != ';' && !(*help == '.' && (!help[1] || help[1] == ' ')); help++) {
        if (*help == ' ' && help - start > HINT_LENGTH) {
            fputs(" …", out);
            return;
        }
        if (strchr(special, *help))
            fputc('\\', out);
        /* It would end the quotation that each shell's hint stands in. */
        if (*help == '\'')
            fputs("’", out);
        else
            fputc(*help, out);
    }
}

bool reference_takes_program(const struct command *command)
{
    for (const char *const *usage = command->usages; *usage; usage++) {
        if (strstr(*usage, "-- COMMAND"))
            return true;
    }
    return false;
}

void reference_write_actions(FILE *out, const struct command *command)
{
    for (const char *const *usage = command->usages; *usage; usage++) {
        size_t length = strspn(*usage, "abcdefghijklmnopqrstuvwxyz|");
        for (size_t i = 0; i < length; i++)
            fputc((*usage)[i] == '|' ? ' ' : (*usage)[i], out);
        fputs(length && usage[1] ? " " : "", out);
    }
}

bool reference_has_actions(const struct command *command)
{
    return *command->usages[0] >= 'a' && *command->usages[0] <= 'z';
}
