/* Every command, in the order of the help. */
#pragma once

#include "cli/command.h"

extern const struct command record_command;
extern const struct command report_command;
extern const struct command view_command;
extern const struct command annotate_command;
extern const struct command histogram_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command control_command;
extern const struct command dump_command;
extern const struct command doctor_command;

/* The last is NULL. */
extern const struct command *const commands[];

/* Does what the words after "jitsight" ask for, and returns the exit status. */
int commands_run(char **words);
