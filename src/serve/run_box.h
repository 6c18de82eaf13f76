/* What --allow-run allows: a command, or a snippet for a VM, recorded in a process of its own. */
#pragma once

#include "output/json.h"
#include "serve/stage.h"

/* The VMs that are installed, as a list of `name`, `title` and `example`. */
void run_box_list(struct json *json, const char *key);

/*
 * With an empty `vm` the text is a command for the shell; a snippet is saved in `scratch`. The
 * recording goes to the first free run-N.jitsight of the working directory.
 */
struct error *run_box_start(struct stage *stage, const char *scratch, const char *vm,
                            const char *text);
