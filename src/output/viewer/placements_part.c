#include "output/json.h"
#include "output/viewer/detail_parts.h"

static void write_moves(struct json *json, const struct profile *profile)
{
    json_open_list(json, "moves");
    vector_each (move, &profile->moves) {
        json_open_list(json, NULL);
        json_number(json, NULL, move->code);
        json_number(json, NULL, move->time);
        json_address(json, NULL, move->address);
        json_close_list(json);
    }
    json_close_list(json);
}

static void write_mappings(struct json *json, const struct profile *profile)
{
    json_open_list(json, "mappings");
    vector_each (mapping, &profile->mappings) {
        json_open_list(json, NULL);
        json_number(json, NULL, mapping->process);
        json_text(json, NULL, mapping->module);
        json_number(json, NULL, mapping->time);
        json_address(json, NULL, mapping->address);
        json_address(json, NULL, mapping->file_address);
        json_address(json, NULL, mapping->size);
        json_close_list(json);
    }
    json_close_list(json);
}

static void write_labels(struct json *json, const struct profile *profile)
{
    json_open_list(json, "labels");
    vector_each (label, &profile->code_labels) {
        json_open_list(json, NULL);
        json_number(json, NULL, label->code);
        json_number(json, NULL, label->offset);
        json_text(json, NULL, label->name);
        json_close_list(json);
    }
    json_close_list(json);
}

static bool write_placements(const struct viewer_subject *subject, uint32_t key, FILE *out)
{
    (void)key;
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    write_moves(&json, subject->profile);
    write_mappings(&json, subject->profile);
    write_labels(&json, subject->profile);
    json_close_object(&json);
    return true;
}

const struct viewer_part_kind placements_part = {.name = "placements", .write = write_placements};
