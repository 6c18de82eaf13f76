#include "record/stack_locations.h"

/* A frame in a binary, and the labels in it. */
struct labelled_frame {
    const struct frame *frame;
    const struct label *labels;
    size_t label_count;
    bool is_innermost;
};

/*
 * Labels may stand between the functions that are inlined in one frame, so it is written in parts.
 * What is inlined below a script's label is the interpreter at work, and is the script's own time.
 */
static void add_in_parts(struct stack_locations *locations, struct subject *subject,
                         const struct labelled_frame *labelled)
{
    struct journal *journal = subject->journal;
    const struct frame *frame = labelled->frame;
    uint64_t bias = frame->address - frame->offset;
    struct native_part part = {0};
    bool is_script = false;
    for (size_t i = 0; i < labelled->label_count; i++) {
        const struct label *label = &labelled->labels[i];
        part.until_site = label->site ? label->site - bias : NATIVE_SITE_UNKNOWN;
        if (part.until_site != part.from_site)
            vector_push(&locations->ids,
                        journal_native_part(journal, frame->image, frame->offset, part));
        vector_push(&locations->ids, label_names_locate(&subject->labels, journal, label));
        part.from_site = part.until_site;
        is_script = label_names_is_script(&subject->labels, label);
    }
    part.until_site = 0;
    if (!is_script)
        vector_push(&locations->ids,
                    journal_native_part(journal, frame->image, frame->offset, part));
    /* For its machine code to be kept. */
    if (labelled->is_innermost)
        journal_native_location(journal, frame->image, frame->offset, true);
}

/* All processes share the locations in a binary, so those cannot say where it was loaded. */
static void state_mapping(struct subject *subject, const struct frame *frame, uint64_t time)
{
    const struct range *range = range_map_find(&subject->process.mappings, frame->address);
    struct mapping *mapping = range ? range->value : NULL;
    struct journal *journal = subject->journal;
    uint64_t mark = map_pair(subject->id, journal->segment);
    if (!mapping || mapping->stated_in == mark || mapping->image != frame->image)
        return;
    mapping->stated_in = mark;
    const struct binary_info *info = binary_info(frame->image->binary);
    struct mapping_record record = {
        .time = time,
        .process = subject->id,
        .module = catalog_module(&journal->catalog, info->path,
                                 (struct byte_span){info->build_id, info->build_id_size}),
        .address = range->start,
        .size = range->end - range->start,
        .file_address = range->start - mapping->bias,
    };
    journal_add(journal, &(struct record){RECORD_MAPPING, .mapping = record});
}

static void add_frame(struct stack_locations *locations, struct subject *subject,
                      const struct labelled_frame *labelled, uint64_t time)
{
    struct journal *journal = subject->journal;
    const struct frame *frame = labelled->frame;
    bool is_native = frame->image && frame->image->binary;
    if (is_native && labelled->label_count) {
        add_in_parts(locations, subject, labelled);
        return;
    }
    vector_push(&locations->ids,
                is_native ? journal_native_location(journal, frame->image, frame->offset,
                                                    labelled->is_innermost)
                          : code_locations_find(subject, frame, time, labelled->is_innermost));
    for (size_t i = 0; i < labelled->label_count; i++)
        vector_push(&locations->ids,
                    label_names_locate(&subject->labels, journal, &labelled->labels[i]));
}

void stack_locations_add(struct stack_locations *locations, struct subject *subject,
                         const struct unwind_result *walked, uint64_t time)
{
    size_t next_label = 0;
    uint64_t last_bias = UINT64_MAX;
    const struct image *last_image = NULL;
    for (size_t i = walked->frame_count; i--;) {
        struct labelled_frame labelled = {.frame = &walked->frames[i], .is_innermost = i == 0};
        for (; next_label < walked->label_count && walked->labels[next_label].frame >= i;
             next_label++) {
            if (!labelled.label_count++)
                labelled.labels = &walked->labels[next_label];
        }
        const struct frame *frame = labelled.frame;
        uint64_t bias = frame->address - frame->offset;
        if (frame->image && frame->image->binary &&
            (frame->image != last_image || bias != last_bias || labelled.is_innermost)) {
            state_mapping(subject, frame, time);
            last_image = frame->image;
            last_bias = bias;
        }
        add_frame(locations, subject, &labelled, time);
    }
}
