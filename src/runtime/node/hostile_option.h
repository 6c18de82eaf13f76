/* The options under which Node must not be given our hook. */
#pragma once

/* One that `text` holds, or NULL. It may be a whole line for a shell. */
const char *node_hostile_option_in(const char *text);
