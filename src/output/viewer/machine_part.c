#include "base/file.h"
#include "output/json.h"
#include "output/viewer/detail_parts.h"
#include "output/viewer/hottest.h"
#include "query/annotate/annotation.h"

/* In bytes of machine code, each of which takes about two in the page. */
#define EXPORT_BUDGET MIB
#define SPAN_COST 4
#define PART_COST 64

static size_t export_cost(const struct profile *profile, uint32_t code)
{
    const struct code_detail *detail = code_details_find(profile, code);
    size_t cost = PART_COST + detail->spans.count * SPAN_COST;
    vector_each (excerpt, &detail->excerpts)
        cost += excerpt->size;
    return cost;
}

static void list_hottest(const struct viewer_subject *subject, struct viewer_keys *keys)
{
    struct viewer_keys hottest = {0};
    hottest_code(subject, &hottest);
    size_t room = EXPORT_BUDGET;
    vector_each (code, &hottest.all) {
        size_t cost = export_cost(subject->profile, *code);
        if (cost > room)
            continue;
        room -= cost;
        vector_push(&keys->all, *code);
    }
    vector_free(&hottest.all);
}

static void decode(const struct profile *profile, uint32_t code, struct disassembly *disassembly)
{
    CLEANUP(map_free) struct map sampled = {0};
    vector_each (frame, &profile->frames) {
        if (frame->code == code)
            map_put(&sampled, frame->address, true);
    }
    disassembly_make(&(struct disassembly_request){profile, code, SYNTAX_INTEL, &sampled},
                     disassembly);
}

static void write_instructions(struct json *json, const struct disassembly *disassembly)
{
    json_open_list(json, "instructions");
    vector_each (instruction, &disassembly->instructions) {
        json_open_list(json, NULL);
        json_number(json, NULL, instruction->offset);
        json_number(json, NULL, instruction->length);
        json_text(json, NULL, instruction->text);
        json_number(json, NULL, instruction->jump);
        json_number(json, NULL, instruction->jump_offset);
        json_number(json, NULL, instruction->is_guess);
        json_close_list(json);
    }
    json_close_list(json);
}

/* Scopes give their files by number, since a few paths repeat thousands of times. */
static void write_spans(struct json *json, const struct code_detail *detail)
{
    CLEANUP(interner_free) struct interner files = {0};
    json_open_list(json, "spans");
    vector_each (span, &detail->spans) {
        json_open_list(json, NULL);
        json_number(json, NULL, span->start);
        json_number(json, NULL, span->end);
        for (size_t i = 0; i < span->scope_count; i++) {
            json_number(json, NULL, span->scopes[i].function);
            json_number(json, NULL, interner_add_text(&files, span->scopes[i].file));
            json_number(json, NULL, span->scopes[i].line);
        }
        json_close_list(json);
    }
    json_close_list(json);
    json_open_list(json, "files");
    for (uint32_t number = 0; number <= files.keys.count; number++)
        json_text(json, NULL, interner_text(&files, number));
    json_close_list(json);
}

static bool write_machine(const struct viewer_subject *subject, uint32_t code, FILE *out)
{
    const struct profile *profile = subject->profile;
    if (!code || code >= profile->code.count)
        return false;
    uint64_t bytes_decoded = 0;
    enum listing_content content = listing_content_find(profile, code, &bytes_decoded);
    CLEANUP(disassembly_free) struct disassembly disassembly = {0};
    if (content == LISTING_WHOLE || content == LISTING_EXCERPTS)
        decode(profile, code, &disassembly);
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_text(&json, "content", listing_content_name(content));
    write_instructions(&json, &disassembly);
    write_spans(&json, code_details_find(profile, code));
    json_close_object(&json);
    return true;
}

const struct viewer_part_kind machine_part = {"machine", list_hottest, write_machine};
