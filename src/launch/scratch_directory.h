/* A private folder for the files that we ask VMs to write. */
#pragma once

/* An absolute path, or NULL if there is nowhere to write. */
char *scratch_directory_make(void);

/* Deletes the folder with all in it, and frees the path, which may be NULL. */
void scratch_directory_remove(char *path);
