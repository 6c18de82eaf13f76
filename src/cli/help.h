/* The text of --help, made from the commands' own tables. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

/* `all` ends with NULL. */
void help_print_overview(FILE *out, const struct command *const *all);
void help_print_command(FILE *out, const struct command *command);
