#include "record/unnamed.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "record/subject.h"
#include "runtime/other_vms.h"

#define NEIGHBOUR_LIMIT 4096

static const struct problem problem_unmapped = {
    PROBLEM_UNNAMED,
    "an address was in no executable mapping that the kernel told of",
    "None is needed for a few samples from the start or end of a program.",
};

static const char *jit_fix(const struct subject *subject)
{
    vector_each (entry, &subject->runtimes) {
        if ((*entry)->runtime->unnamed_fix)
            return (*entry)->runtime->unnamed_fix((*entry)->state);
    }
    return other_vms_fix(subject->name);
}

/* A JIT that protects its pages one by one splits its memory into many mappings. */
static uint64_t region_start(const struct process *process, const struct mapping *mapping)
{
    for (size_t i = 0; i < NEIGHBOUR_LIMIT; i++) {
        const struct mapping *below = process_locate(process, mapping->start - 1).mapping;
        if (!below || below->image != mapping->image)
            break;
        mapping = below;
    }
    return mapping->start;
}

static bool is_anonymous(const struct image *image)
{
    return strcmp(image->path, "//anon") == 0;
}

static uint32_t explain(struct subject *subject, const struct mapping *mapping)
{
    const struct image *image = mapping->image;
    AUTO_FREE char *cause =
        image->trouble
            ? text_format("code in %s has no names: %s", image->path, image->trouble->cause)
            : text_format("code in %s at 0x%" PRIx64 " of %s (pid %d) has no names",
                          is_anonymous(image) ? "anonymous memory" : image->path,
                          region_start(&subject->process, mapping), subject->name,
                          subject->process.pid);
    const char *fix =
        image->trouble && image->trouble->fix ? image->trouble->fix : jit_fix(subject);
    return catalog_problem(&subject->journal->catalog,
                           &(struct problem){PROBLEM_UNNAMED, cause, fix});
}

uint32_t unnamed_write_location(struct subject *subject, uint64_t address,
                                const struct problem *problem)
{
    struct journal *journal = subject->journal;
    struct location_record location = {.id = journal_new_location(journal), .address = address};
    const struct mapping *mapping = process_locate(&subject->process, address).mapping;
    if (problem || !mapping) {
        location.problem = journal_problem(journal, problem ? problem : &problem_unmapped);
        catalog_unknown_location(&journal->catalog, location, "[unknown]", 0);
        return location.id;
    }
    const char *path = is_anonymous(mapping->image) ? "[anon]" : mapping->image->path;
    AUTO_FREE char *name = is_anonymous(mapping->image)
                               ? text_copy("[unknown JIT code]")
                               : text_format("[unknown in %s]", path_basename(path));
    location.problem = explain(subject, mapping);
    catalog_unknown_location(&journal->catalog, location, name,
                             catalog_module(&journal->catalog, path, (struct byte_span){0}));
    return location.id;
}
