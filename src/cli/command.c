#include "cli/command.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/suggest.h"

/* One option as the user wrote it. */
struct option_use {
    const struct command_option *option; /* NULL if there is no such option */
    size_t offset;
    const char *word;
    int name_length;   /* of the word, with its dashes and without its value */
    const char *value; /* or NULL */
};

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool is_long(const struct option_use *use)
{
    return use->word[1] == '-';
}

static bool option_matches(const struct command_option *option, const struct option_use *use)
{
    if (!is_long(use))
        return option->letter == use->word[1] && (option->value || !use->word[2]);
    size_t length = use->name_length - 2;
    return strlen(option->name) == length && memcmp(option->name, use->word + 2, length) == 0;
}

static void find_option(const struct command *command, struct option_use *use)
{
    for (const struct option_group *group = command->groups; group && group->options; group++) {
        for (const struct command_option *option = group->options; option->name; option++) {
            if (option_matches(option, use)) {
                use->option = option;
                use->offset = group->offset;
                return;
            }
        }
    }
}

/* Reads the option at `words[*at]`, and its value, and steps past them. */
static struct option_use read_option(const struct command *command, char *const *words, size_t *at)
{
    struct option_use use = {.word = words[(*at)++]};
    use.name_length = is_long(&use) ? (int)strcspn(use.word, "=") : 2;
    find_option(command, &use);
    const char *rest = use.word + use.name_length;
    if (*rest)
        use.value = rest + (*rest == '=');
    else if (use.option && use.option->value && words[*at])
        use.value = words[(*at)++];
    return use;
}

static struct error *unknown_option(const struct command *command, const struct option_use *use)
{
    AUTO_FREE char *typed = text_copy_n(use->word, strcspn(use->word, "="));
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    for (const struct option_group *group = command->groups; group && group->options; group++) {
        for (const struct command_option *option = group->options; option->name; option++)
            suggestion_consider(&suggestion, option->name);
    }
    suggestion_consider(&suggestion, "help");
    struct error *error = error_new("%s has no option '%s'", command->name, typed);
    return suggestion.best ? error_with_fix(error, "Did you mean --%s?", suggestion.best) : error;
}

static struct error *apply_option(const struct command *command, const struct option_use *use,
                                  void *settings)
{
    if (!use->option)
        return unknown_option(command, use);
    if (use->option->value && !use->value)
        return error_new("%.*s needs a value (%s)", use->name_length, use->word,
                         use->option->value);
    if (!use->option->value && use->value)
        return error_new("%.*s takes no value", use->name_length, use->word);
    return error_with_context(use->option->apply((char *)settings + use->offset, use->value),
                              "%.*s", use->name_length, use->word);
}

struct error *command_parse(const struct command *command, char **words, void *settings)
{
    size_t operands = 0;
    bool options_ended = false;
    for (size_t at = 0; words[at];) {
        if (options_ended || !is_option(words[at])) {
            words[operands++] = words[at++];
            options_ended |= command->runs_program;
        } else if (strcmp(words[at], "--") == 0) {
            options_ended = true;
            at++;
        } else {
            struct option_use use = read_option(command, words, &at);
            TRY(apply_option(command, &use, settings));
        }
    }
    words[operands] = NULL;
    return NULL;
}

bool command_asks_help(const struct command *command, char *const *words)
{
    for (size_t at = 0; words[at] && strcmp(words[at], "--") != 0;) {
        if (strcmp(words[at], "--help") == 0 || strcmp(words[at], "-h") == 0)
            return true;
        if (is_option(words[at]))
            read_option(command, words, &at);
        else if (command->runs_program)
            break;
        else
            at++;
    }
    return false;
}

int command_wrong_call(const struct command *command, struct error *error)
{
    if (!error->fix)
        error = error_with_fix(error, "See 'jitsight help %s'.", command->name);
    error_report(error);
    return STATUS_WRONG_CALL;
}

int command_finish(struct error *error)
{
    if (!error)
        return STATUS_OK;
    error_report(error);
    return STATUS_FAILED;
}

struct error *option_choose(const char *value, const char *const *choices, size_t *index)
{
    CLEANUP(buffer_free) struct buffer list = {0};
    struct suggestion suggestion = {.typed = value};
    for (size_t i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *index = i;
            return NULL;
        }
        suggestion_consider(&suggestion, choices[i]);
        const char *separator = choices[i + 1] ? ", " : " or ";
        buffer_add_format(&list, "%s%s", i ? separator : "", choices[i]);
    }
    struct error *error = error_new("'%s' is not known", value);
    if (suggestion.best)
        return error_with_fix(error, "Did you mean %s? Choose %s.", suggestion.best,
                              buffer_text(&list));
    return error_with_fix(error, "Choose %s.", buffer_text(&list));
}

struct error *option_pid(const char *value, pid_t *pid)
{
    uint64_t number;
    struct error *error = units_parse_count(value, 1, INT32_MAX, &number);
    if (error) {
        error_free(error);
        return error_with_fix(error_new("'%s' is not a process id", value), "Look it up with ps.");
    }
    *pid = (pid_t)number;
    return NULL;
}
