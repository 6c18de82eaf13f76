#include "cli/help.h"

#include <string.h>

#define PAGE_WIDTH 80
#define COMMAND_COLUMN 14
#define OPTION_COLUMN 26
#define EXAMPLE_INDENT 6
#define GUTTER 2

/* Fills lines from column `indent`. `column` is where the current line has got to. */
static void print_wrapped(FILE *out, const char *text, int column, int indent)
{
    if (column && column + GUTTER > indent) {
        fputc('\n', out);
        column = 0;
    }
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        int spaces = column > indent ? 1 : indent - column;
        column += fprintf(out, "%*s%.*s", spaces, "", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const struct command_option *option)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s", option->name);
    if (option->value)
        column += fprintf(out, " %s", option->value);
    print_wrapped(out, option->help, column, OPTION_COLUMN);
}

static void print_example(FILE *out, const struct command_example *example)
{
    fprintf(out, "  jitsight %s\n", example->line);
    print_wrapped(out, example->meaning, 0, EXAMPLE_INDENT);
}

void help_print_command(FILE *out, const struct command *command)
{
    fprintf(out, "%s.\n\n", command->summary);
    for (size_t i = 0; command->usages[i]; i++)
        fprintf(out, "%s jitsight %s %s\n", i ? "      " : "Usage:", command->name,
                command->usages[i]);
    if (command->description) {
        fputc('\n', out);
        print_wrapped(out, command->description, 0, 0);
    }
    for (const struct option_group *group = command->groups; group && group->options; group++) {
        fprintf(out, "\n%s:\n", group->title);
        for (const struct command_option *option = group->options; option->name; option++)
            print_option(out, option);
    }
    if (command->examples)
        fputs("\nExamples:\n", out);
    for (const struct command_example *example = command->examples; example && example->line;
         example++)
        print_example(out, example);
}

void help_print_overview(FILE *out, const struct command *const *all)
{
    fputs("jitsight: a sampling profiler for programs on JIT runtimes, and native code\n\n"
          "Usage: jitsight COMMAND [OPTIONS]\n"
          "       jitsight help COMMAND\n"
          "       jitsight --version\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; all[i]; i++)
        print_wrapped(out, all[i]->summary, fprintf(out, "  %s", all[i]->name), COMMAND_COLUMN);
    fputs("\nExamples:\n", out);
    for (size_t i = 0; all[i]; i++) {
        if (all[i]->examples)
            print_example(out, all[i]->examples);
    }
}
