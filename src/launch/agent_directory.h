/* Where the files are that we load into VMs. */
#pragma once

/* Found from our own program, in the build folder or in an installed tree. The caller frees it. */
char *agent_directory_find(void);
