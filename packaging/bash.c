#include "reference.h"

static const char head[] =
    "# shellcheck shell=bash\n"
    "_jitsight_words() {\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$word\")\n"
    "    compopt +o default 2>/dev/null\n"
    "}\n\n"
    "_jitsight() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]} i pids\n"
    "    COMPREPLY=()\n"
    "    [[ $last != = ]] || last=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ $word != = ]] || word=\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
    "        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "        return 0\n"
    "    done\n";

static void write_value(FILE *out, const struct command *command,
                        const struct command_option *option)
{
    fprintf(out, "    '%s --%s'", command->name, option->name);
    if (option->letter)
        fprintf(out, " | '%s -%c'", command->name, option->letter);
    enum completion completion = reference_completion(option);
    if (completion == COMPLETE_FILE) {
        fputs(") ;;\n", out);
    } else if (completion == COMPLETE_PID) {
        fputs(") pids=(/proc/[0-9]*) && _jitsight_words \"${pids[*]#/proc/}\" ;;\n", out);
    } else {
        fputs(") _jitsight_words '", out);
        reference_write_choices(out, option);
        fputs("' ;;\n", out);
    }
}

static void write_command(FILE *out, const struct command *command)
{
    each_option (option, command) {
        if (option->value)
            write_value(out, command, option);
    }
    fprintf(out, "    '%s '*)\n        if [[ $word == -* ]]; then\n            _jitsight_words '",
            command->name);
    each_option (option, command)
        fprintf(out, "--%s ", option->name);
    fputs("--help'\n", out);
    if (reference_has_actions(command)) {
        fputs("        else\n            _jitsight_words '", out);
        reference_write_actions(out, command);
        fputs("'\n", out);
    }
    fputs("        fi\n        ;;\n", out);
}

void bash_write_completion(FILE *out)
{
    fputs(head, out);
    fputs("    if ((COMP_CWORD == 1)) || [[ $last == help ]]; then\n        _jitsight_words '",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "%s ", (*command)->name);
    fputs("help --version'\n        return 0\n    fi\n    case \"${COMP_WORDS[1]} $last\" in\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        write_command(out, *command);
    fputs("    esac\n    return 0\n}\n\ncomplete -o default -F _jitsight jitsight\n", out);
}
