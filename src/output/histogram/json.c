#include "output/json.h"

#include "output/histogram/writers.h"

#define SCHEMA_VERSION 1

static void json_share(struct json *json, const struct histogram *histogram,
                       const struct bin_share *share)
{
    const struct address_symbol *symbol = &histogram->symbols.items[share->symbol];
    json_open_object(json, NULL);
    json_text(json, "name", symbol->name);
    json_text(json, "kind", address_symbol_kind_names[symbol->kind]);
    json_text(json, "module", symbol->module);
    if (*symbol->function)
        json_text(json, "function", symbol->function);
    if (symbol->kind == ADDRESS_JIT) {
        json_text(json, "tier", tier_name(symbol->tier));
        json_text(json, "compiler", symbol->compiler);
    }
    if (symbol->has_start)
        json_address(json, "start", symbol->start);
    if (symbol->size)
        json_number(json, "size", symbol->size);
    json_number(json, "self", share->weight);
    json_close_object(json);
}

static void json_bin(struct json *json, const struct histogram *histogram, const struct bin *bin)
{
    json_open_object(json, NULL);
    json_number(json, "space", bin->space);
    json_address(json, "start", bin->start);
    json_number(json, "size", bin->size);
    json_number(json, "self", bin->weight);
    json_open_list(json, "symbols");
    for (size_t i = 0; i < bin->share_count; i++)
        json_share(json, histogram, &histogram->shares.items[bin->first_share + i]);
    json_close_list(json);
    json_close_object(json);
}

static void json_spaces(struct json *json, const struct histogram *histogram)
{
    json_open_list(json, "spaces");
    vector_each (space, &histogram->spaces) {
        json_open_object(json, NULL);
        json_text(json, "kind", address_space_kind_names[space->kind]);
        json_text(json, "name", space->name);
        json_close_object(json);
    }
    json_close_list(json);
}

void histogram_write_json(FILE *out, const struct histogram *histogram)
{
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_number(&json, "schema", SCHEMA_VERSION);
    json_text(&json, "event", selection_event(histogram->selection)->name);
    if (histogram->process)
        json_number(&json, "pid", histogram->process->pid);
    json_number(&json, "total", histogram->weight);
    json_open_object(&json, "omitted");
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        json_number(&json, omission_names[i], histogram->omitted[i]);
    json_close_object(&json);
    json_number(&json, "bin_size", histogram->bin_size);
    json_spaces(&json, histogram);
    json_open_list(&json, "bins");
    for (size_t i = 0; i < histogram->bins.count && !ferror(out); i++)
        json_bin(&json, histogram, &histogram->bins.items[i]);
    json_close_list(&json);
    json_close_object(&json);
}
