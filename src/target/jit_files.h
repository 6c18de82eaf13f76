/*
 * The perf map and the jitdump of one process, read while they are written. Only regular files
 * count that belong to the process's user and to this run, in its own mount and pid namespaces.
 */
#pragma once

#include "target/process.h"

struct jit_files;

/* The process must outlive the result. Its mappings show which entries of the files are its own. */
struct jit_files *jit_files_new(const struct process *process);

/* Tells of an executable mapping: a JIT maps its dump, so that profilers learn where it is. */
void jit_files_saw_mapping(struct jit_files *files, const char *path);

/* Whether code that was read waits for the mapping that it lies in. A later poll passes it on. */
bool jit_files_await_mapping(const struct jit_files *files);

/*
 * Looks for the files, and passes on what they have gained since the last call. Cheap when there is
 * nothing: the recorder calls it about a hundred times a second for a busy process.
 */
void jit_files_poll(struct jit_files *files, uint64_t now, const struct code_sink *sink);

/* The last poll, after which an unfinished line or record is a cut-off one. */
void jit_files_finish(struct jit_files *files, uint64_t now, const struct code_sink *sink);

/* The `index`th thing that the user should know (lines skipped, a file refused), or NULL. */
const struct error *jit_files_trouble(struct jit_files *files, size_t index);

/* The file, as the process sees it, if a poll has found that it names this program's code; or NULL.
 */
const char *jit_files_map_path(const struct jit_files *files);
const char *jit_files_dump_path(const struct jit_files *files);

/*
 * Deletes the perf map, if this run made it. For a map that exists only because we asked for it.
 * Not at an exec: the next program may have it open already.
 */
void jit_files_remove_map(struct jit_files *files);

/* The same for the jitdump. */
void jit_files_remove_dump(struct jit_files *files);

void jit_files_free(struct jit_files *files);
