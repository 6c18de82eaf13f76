#include "reference.h"

#define SPECIAL "\\[]:"

static void write_value(FILE *out, const struct command_option *option)
{
    fputc(':', out);
    reference_write_hint(out, option->value, SPECIAL);
    enum completion completion = reference_completion(option);
    if (completion == COMPLETE_CHOICE) {
        fputs(":(", out);
        reference_write_choices(out, option);
        fputc(')', out);
    } else {
        fputs(completion == COMPLETE_FILE  ? ":_files"
              : completion == COMPLETE_PID ? ":_pids"
                                           : ": ",
              out);
    }
}

static void write_option(FILE *out, const struct command_option *option, bool is_short)
{
    if (is_short)
        fprintf(out, "        '*-%c%s[", option->letter, option->value ? "+" : "");
    else
        fprintf(out, "        '*--%s%s[", option->name, option->value ? "=" : "");
    reference_write_hint(out, option->help, SPECIAL);
    fputc(']', out);
    if (option->value)
        write_value(out, option);
    fputs("' \\\n", out);
}

static void write_command(FILE *out, const struct command *command)
{
    fprintf(out, "%s)\n", command->name);
    if (reference_takes_program(command))
        fputs("    if ((dashes < CURRENT)); then\n"
              "        shift $dashes words && ((CURRENT -= dashes)) && _normal\n"
              "        return\n    fi\n",
              out);
    fputs("    _arguments \\\n", out);
    each_option (option, command) {
        write_option(out, option, false);
        if (option->letter)
            write_option(out, option, true);
    }
    if (reference_has_actions(command)) {
        fputs("        ':action:(", out);
        reference_write_actions(out, command);
        fputs(")'\n    ;;\n", out);
    } else {
        fputs("        '*:file:_files'\n    ;;\n", out);
    }
}

void zsh_write_completion(FILE *out)
{
    fputs("#compdef jitsight\n\nlocal -a all=(\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, "    '%s:", (*command)->name);
        reference_write_hint(out, (*command)->summary, "\\:");
        fputs("'\n", out);
    }
    fputs(")\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
          "    _describe command all\n    return\nfi\n"
          "shift words && ((CURRENT--))\nlocal dashes=${words[(i)--]}\ncase $words[1] in\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        write_command(out, *command);
    fputs("esac\n", out);
}
