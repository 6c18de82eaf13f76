/*
 * Files as a process sees them, and only those that it may read. A target chooses the paths of its
 * sources, so a privileged recorder must not open them with its own rights.
 */
#pragma once

#include "target/process.h"

/* Takes the rights that it has now. If it has gone or has gained some, they are those of nobody. */
struct file_view file_view_of(const struct process *process);

/*
 * Opens a regular file by its absolute path, or gives -1. For a process with other rights than
 * ours, it errs towards refusing: it follows no link, and trusts no membership of a group.
 */
int file_view_open(const struct file_view *view, const char *path);

/* The same, below a root that is open already; -1 is ours. */
int file_view_open_below(const struct file_view *view, int root, const char *path);
