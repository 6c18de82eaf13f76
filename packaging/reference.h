/* Manual pages and completions, written from the tables that the parser reads. */
#pragma once

#include <stdio.h>

#include "cli/commands.h"

enum completion {
    COMPLETE_NOTHING,
    COMPLETE_FILE,
    COMPLETE_PID,
    COMPLETE_CHOICE,
};

/* How the value of an option that has one is completed. */
enum completion reference_completion(const struct command_option *option);

/* The start of its help, with `\` before each of `special`. */
void reference_write_hint(FILE *out, const char *help, const char *special);

/* For COMPLETE_CHOICE: its values, with spaces between. */
void reference_write_choices(FILE *out, const struct command_option *option);

bool reference_takes_program(const struct command *command);

/* Whether its first operand is one of a few words; and those, with spaces between. */
bool reference_has_actions(const struct command *command);
void reference_write_actions(FILE *out, const struct command *command);

#define each_option(option, command)                                                             \
    for (const struct option_group *group = (command)->groups; group && group->options; group++) \
        for (const struct command_option *option = group->options; (option)->name; (option)++)

void manual_write_overview(FILE *out);
void manual_write_command(FILE *out, const struct command *command);

void bash_write_completion(FILE *out);
void fish_write_completion(FILE *out);
void zsh_write_completion(FILE *out);
