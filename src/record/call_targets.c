#include "record/call_targets.h"

#include "naming/code_reader.h"
#include "record/subject.h"

static void write_target(struct subject *subject, struct code_target_record record, uint64_t target)
{
    struct place place = process_locate(&subject->process, target);
    if (place.code)
        record.name = place.code->function.name;
    else if (place.mapping && place.mapping->image->binary)
        record.location = journal_native_location(subject->journal, place.mapping->image,
                                                  target - place.mapping->bias, false);
    if (record.name || record.location)
        journal_add(subject->journal, &(struct record){RECORD_CODE_TARGET, .code_target = record});
}

/* JITs patch their calls, and reuse what these once led to, so only the live bytes will do. */
void call_targets_write(struct subject *subject, const struct code *code, uint64_t address,
                        uint32_t id)
{
    struct process *process = &subject->process;
    AUTO_FREE uint8_t *live = allocate(code->size);
    if (!memory_read(&process->memory, address, live, code->size))
        return;
    struct code_reader reader;
    code_reader_init(&reader, (struct byte_span){live, code->size}, address, process->word_size);
    while (code_reader_next(&reader)) {
        if (reader.target && live[reader.offset] == code->bytes[reader.offset])
            write_target(subject, (struct code_target_record){.code = id, .offset = reader.offset},
                         reader.target);
    }
}
