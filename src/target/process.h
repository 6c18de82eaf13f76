/* One program in one live process, as it stood at the time that the recorder has reached. */
#pragma once

#include <sys/types.h>

#include "base/range_map.h"
#include "binary/binary.h"
#include "jit/code.h"
#include "target/memory.h"

/* See file_view.h. It may outlive its process, and go to another thread. */
struct file_view {
    pid_t pid;
    uid_t user;
    bool has_own_root;
    bool has_our_rights;
};

/* What a process has mapped: a file, shared by all who map it, or a kind of anonymous memory. */
struct image {
    char *path;            /* "//anon", "[vdso]" and the like too */
    struct binary *binary; /* NULL unless it is an ELF file that we could open */
    struct error *trouble; /* why a file has no binary */
    int open_failure;      /* the errno, if the binary had to be made from memory */
    uint32_t number;       /* among all images, from 1 */
    uint64_t device;
    uint64_t inode;
    const struct runtime *runtime; /* the VM whose own code this is, or NULL */
    /* Only of a file that was opened. */
    struct file_view view; /* of the process that mapped it first */
    uint64_t modified;     /* in nanoseconds since 1970 */
};

/* An executable mapping. */
struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t bias; /* an address in the process, less the same address in the binary */
    struct image *image;
    uint64_t stated_in; /* the recorder's mark: for which process and segment it wrote this */
};

struct process {
    pid_t pid;
    pid_t inner_pid; /* in its own pid namespace */
    uid_t uid;       /* the owner of the files that it makes */
    /*
     * The first real user other than root that it or a forebear was seen as; or 0. We look late, so
     * the rights that we find may be those of a set-user-ID program that it has started since.
     */
    uid_t first_user;
    int root;            /* its root directory, or -1 if that is ours */
    unsigned word_size;  /* 8 or 4 */
    uint64_t start_time; /* of the fork that made the pid; an exec keeps it */
    uint64_t exec_time;  /* of the exec, or of the fork if there was none */
    uint64_t
        epoch; /* grows whenever an address that was sampled may have come to mean something else */
    struct memory memory;
    struct range_map mappings; /* of struct mapping */
    struct range_map code;     /* of struct code */
};

/* Everything that is known of an address. */
struct place {
    uint64_t address;
    const struct mapping *mapping; /* or NULL */
    struct code *code;             /* or NULL; its name wins over the mapping's */
    uint32_t offset;               /* into the code */
};

/*
 * Learns the user and the namespaces from /proc, or from `earlier` if the process has gone
 * already. `earlier` is the parent, or the program that ran before an exec; NULL after an attach.
 */
void process_init(struct process *process, pid_t pid, const struct process *earlier);

/* One that only a file tells of. It has no memory. */
void process_init_past(struct process *process, pid_t pid);

/* Looks at /proc again. */
void process_refresh(struct process *process);

/* Takes over the mappings and the JIT code, as a fork does. */
void process_inherit(struct process *child, const struct process *parent);

/* Replaces whatever it overlaps. */
const struct mapping *process_map(struct process *process, struct mapping mapping);

void process_free(struct process *process);

struct place process_locate(const struct process *process, uint64_t address);

/* Fills `code->bytes` from the process, once, if the JIT did not give them. It is at `address`. */
bool process_fetch_code(struct process *process, struct code *code, uint64_t address);

/* Machine code, from the JIT's copy, the binary or the process. Returns how many bytes arrived. */
size_t process_read_code(struct process *process, uint64_t address, void *bytes, size_t size);
