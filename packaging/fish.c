#include "reference.h"

static void begin_rule(FILE *out, const struct command *command)
{
    fprintf(out, "complete -c jitsight -n '__jitsight_is %s'", command->name);
}

static void write_option(FILE *out, const struct command *command,
                         const struct command_option *option)
{
    begin_rule(out, command);
    fprintf(out, " -l %s", option->name);
    if (option->letter)
        fprintf(out, " -s %c", option->letter);
    if (option->value && reference_completion(option) == COMPLETE_FILE) {
        fputs(" -rF", out);
    } else if (option->value && reference_completion(option) == COMPLETE_PID) {
        fputs(" -xa '(__fish_complete_pids)'", out);
    } else if (option->value) {
        fputs(" -xa '", out);
        reference_write_choices(out, option);
        fputc('\'', out);
    }
    fputs(" -d '", out);
    reference_write_hint(out, option->help, "\\");
    fputs("'\n", out);
}

void fish_write_completion(FILE *out)
{
    fputs("function __jitsight_is\n"
          "    set -l words (commandline -opc)\n"
          "    test \"$words[2]\" = \"$argv[1]\"; and not contains -- -- $words\n"
          "end\n\n"
          "complete -c jitsight -n 'contains -- -- (commandline -opc)[-1]' "
          "-a '(__fish_complete_command)'\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out,
                "\ncomplete -c jitsight -n '__jitsight_is \"\"; or __jitsight_is help' -fa %s -d '",
                (*command)->name);
        reference_write_hint(out, (*command)->summary, "\\");
        fputs("'\n", out);
        each_option (option, *command)
            write_option(out, *command, option);
        if (!reference_has_actions(*command))
            continue;
        begin_rule(out, *command);
        fputs(" -fa '", out);
        reference_write_actions(out, *command);
        fputs("'\n", out);
    }
}
