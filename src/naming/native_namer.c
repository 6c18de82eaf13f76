#include "naming/native_namer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/kernel_symbols.h"
#include "binary/names.h"
#include "naming/code_keeping.h"
#include "naming/native_listing.h"
#include "runtime/runtime.h"
#include "unwind/site_cache.h"

#define CODE_BYTES_LIMIT (4 * MIB)
#define CODE_LABEL_LIMIT 256
#define KERNEL_MODULE "[kernel]"
#define LABEL_FUNCTIONS "jitsight_" /* in the names of those that jitsight.h inlines */

struct native_code {
    uint32_t id;
    struct code_keeping keeping;
};

struct named_image {
    struct names *names;
    struct map code; /* of struct native_code, by address */
    bool trouble_told;
};

struct native_namer {
    struct catalog *catalog;
    struct source_keeper *sources;
    VECTOR(struct named_image) images; /* by their numbers */
    struct kernel_symbols *kernel;
    struct error *kernel_trouble;
    struct native_name name;
    struct arena segment_arena;
    struct tail_calls tail_calls;
};

struct native_namer *native_namer_new(struct catalog *catalog, struct source_keeper *sources)
{
    struct native_namer *namer = allocate_zeroed(1, sizeof *namer);
    namer->catalog = catalog;
    namer->sources = sources;
    return namer;
}

static void name_in_kernel(struct native_namer *namer, const struct native_request *request)
{
    struct catalog *catalog = namer->catalog;
    if (!namer->kernel && !namer->kernel_trouble)
        namer->kernel_trouble = kernel_symbols_load("/proc/kallsyms", &namer->kernel);
    uint32_t module = catalog_module(catalog, KERNEL_MODULE, (struct byte_span){0});
    struct symbol bounds;
    struct source_function function = {
        .name =
            namer->kernel ? kernel_symbols_find(namer->kernel, request->address, &bounds) : NULL};
    /* Only offsets are written, so that a shared recording does not tell where the kernel lies. */
    struct location_record location = {.id = request->location, .tier = TIER_KERNEL};
    if (!function.name) {
        const struct error *trouble = namer->kernel_trouble;
        struct problem problem = {PROBLEM_UNNAMED,
                                  "kernel code is in no function of /proc/kallsyms",
                                  "For BPF programs, set net.core.bpf_jit_kallsyms=1."};
        if (trouble)
            problem = (struct problem){PROBLEM_UNNAMED, trouble->cause, trouble->fix};
        location.problem = catalog_problem(catalog, &problem);
        catalog_unknown_location(catalog, location, "[unknown in the kernel]", module);
        return;
    }
    struct scope scope = {.function = catalog_function(catalog, &function, module)};
    location.address = request->address - bounds.address;
    location.scopes = (struct scope_list){&scope, 1};
    catalog_add(catalog, &(struct record){RECORD_LOCATION, .location = location});
}

static struct named_image *find_names(struct native_namer *namer,
                                      const struct native_request *request)
{
    const struct image *image = request->image;
    if (image->number >= namer->images.count)
        vector_resize(&namer->images, image->number + 1);
    struct named_image *named = &namer->images.items[image->number];
    if (!named->names)
        named->names = names_open(image->binary);
    names_find(named->names, request->address, &namer->name);

    if (!namer->name.bounds.size)
        site_find_entry_code(image->binary, request->address, &namer->name.bounds);

    const struct error *trouble = names_trouble(named->names);
    if (trouble && !named->trouble_told) {
        named->trouble_told = true;
        catalog_problem(namer->catalog,
                        &(struct problem){PROBLEM_NOTE, trouble->cause, trouble->fix});
    }
    return named;
}

static const char *missing_symbols_fix(const struct image *image, const struct names *names)
{
    const struct error *trouble = names_trouble(names);
    if (text_starts_with(image->path, "["))
        return "None: the kernel does not name this code.";
    if (image->open_failure == EMFILE || (trouble && trouble->number == EMFILE))
        return FILE_LIMIT_FIX;
    if (image->open_failure == EACCES)
        return "Make it readable to the user who records.";
    return "Install its debug symbols, set DEBUGINFOD_URLS, or do not strip it.";
}

static uint32_t missing_symbols_problem(struct catalog *catalog, enum problem_kind kind,
                                        const char *path, const char *fix)
{
    AUTO_FREE char *cause = text_format(
        kind == PROBLEM_UNNAMED ? "code in %s has neither a symbol nor an unwind entry"
                                : "functions in %s have no symbols, and show as offsets",
        path);
    return catalog_problem(catalog, &(struct problem){kind, cause, fix});
}

/* Returns how many. Code with bounds but no symbol is named by where it starts. */
static size_t describe_scopes(struct native_namer *namer, const char *path, uint32_t module,
                              struct scope scopes[NATIVE_SCOPE_LIMIT])
{
    const struct native_name *name = &namer->name;
    native_scopes_describe(namer->catalog, name, module, scopes);
    if (name->scope_count || !name->bounds.size)
        return name->scope_count;
    AUTO_FREE char *offset =
        text_format("%s+0x%" PRIx64, path_basename(path), name->bounds.address);
    struct source_function function = {.name = offset};
    scopes[0] = (struct scope){.function = catalog_function(namer->catalog, &function, module)};
    return 1;
}

static void write_bytes(struct catalog *catalog, const struct native_request *request,
                        struct symbol bounds, struct native_code *code)
{
    const struct binary *binary = request->image->binary;
    struct code_span span = code_keeping_next(&code->keeping, MIN(bounds.size, CODE_BYTES_LIMIT),
                                              request->address - bounds.address);
    if (!span.end)
        return;
    AUTO_FREE uint8_t *bytes = allocate(span.end - span.start);
    size_t size = binary_read(binary, bounds.address + span.start, bytes, span.end - span.start);
    struct code_bytes_record record = {
        code->id, binary_info(binary)->machine, {bytes, size}, span.start, 0};
    code_keeping_mark_start(&record, request->address - bounds.address,
                            binary_info(binary)->word_size);
    catalog_add(catalog, &(struct record){RECORD_CODE_BYTES, .code_bytes = record});
}

struct labelled_code {
    struct catalog *catalog;
    uint32_t id;
};

static void write_label(uint64_t offset, const char *name, void *context)
{
    const struct labelled_code *code = context;
    catalog_add(code->catalog,
                &(struct record){RECORD_CODE_LABEL, .code_label = {code->id, offset, name}});
}

static uint32_t write_symbol(struct native_namer *namer, struct names *names,
                             struct code_record record)
{
    static const uint64_t flags[] = {[SYMBOL_LABEL] = CODE_RECORD_LABEL,
                                     [SYMBOL_STATIC] = CODE_RECORD_STATIC,
                                     [SYMBOL_EXTERN] = CODE_RECORD_EXTERN};
    record.flags = flags[namer->name.kind];
    struct labelled_code code = {namer->catalog, catalog_code(namer->catalog, record)};
    names_each_label(names, namer->name.bounds, CODE_LABEL_LIMIT, write_label, &code);
    return code.id;
}

static uint32_t write_code(struct native_namer *namer, struct named_image *named,
                           const struct native_request *request, uint32_t function, enum tier tier)
{
    struct symbol bounds = namer->name.bounds;
    struct native_code *code = map_get_pointer(&named->code, bounds.address);
    if (!code) {
        struct code_record record = {
            .function = function, .address = bounds.address, .size = bounds.size, .tier = tier};
        code = arena_allocate(&namer->segment_arena, sizeof *code);
        *code = (struct native_code){.id = write_symbol(namer, named->names, record)};
        map_put_pointer(&named->code, bounds.address, code);
    }
    if (!request->samples)
        return code->id;
    write_bytes(namer->catalog, request, bounds, code);
    if (code_keeping_warm(&code->keeping, bounds.size, request->samples))
        native_listing_write(namer->catalog, request->image->binary, named->names, bounds,
                             code->id);
    return code->id;
}

static enum tier classify(const struct runtime *runtime, const struct native_name *name)
{
    if (!runtime || !runtime->classify_function)
        return TIER_NATIVE;
    return runtime->classify_function(name->scope_count ? name->scopes[0].name : "");
}

/* The functions that were inlined at a label's site. */
struct site_scopes {
    struct scope items[NATIVE_SCOPE_LIMIT];
    size_t count;
};

static void describe_site(struct native_namer *namer, struct native_request request, uint64_t site,
                          uint32_t module, struct site_scopes *scopes)
{
    scopes->count = 0;
    if (!site || site == NATIVE_SITE_UNKNOWN)
        return;
    request.address = site;
    find_names(namer, &request);
    while (namer->name.scope_count > 1 &&
           strstr(namer->name.scopes[namer->name.scope_count - 1].name, LABEL_FUNCTIONS))
        namer->name.scope_count--;
    scopes->count =
        describe_scopes(namer, binary_info(request.image->binary)->path, module, scopes->items);
}

/* How many of a frame's scopes enclose a label. All, if some other function pushed it. */
static size_t depth_of_site(struct scope_list frame, const struct site_scopes *site)
{
    size_t depth = 0;
    while (depth < MIN(frame.count, site->count) &&
           frame.items[depth].function == site->items[depth].function &&
           (depth == 0 || frame.items[depth - 1].line == site->items[depth - 1].line))
        depth++;
    return depth ? depth : frame.count;
}

static struct scope_list cut_part(struct scope_list frame, struct native_part part,
                                  const struct site_scopes *from, const struct site_scopes *until)
{
    size_t start = part.from_site ? depth_of_site(frame, from) : 0;
    size_t end = depth_of_site(frame, until);
    return (struct scope_list){frame.items + start, end - MIN(start, end)};
}

static void keep_sources(struct native_namer *namer, const struct image *image)
{
    for (size_t i = 0; i < namer->name.scope_count; i++) {
        const struct native_scope *scope = &namer->name.scopes[i];
        if (scope->line)
            source_keeper_add_native(namer->sources, image,
                                     *scope->line_file ? scope->line_file : scope->file);
    }
}

static void name_in_binary(struct native_namer *namer, const struct native_request *request)
{
    struct catalog *catalog = namer->catalog;
    const struct binary_info *info = binary_info(request->image->binary);
    uint32_t module = catalog_module(catalog, info->path,
                                     (struct byte_span){info->build_id, info->build_id_size});
    struct site_scopes from;
    struct site_scopes until;
    describe_site(namer, *request, request->part.from_site, module, &from);
    describe_site(namer, *request, request->part.until_site, module, &until);
    struct named_image *named = find_names(namer, request);
    struct scope scopes[NATIVE_SCOPE_LIMIT];
    struct location_record location = {
        .id = request->location,
        .address = request->address,
        .tier = classify(request->runtime, &namer->name),
        .scopes = {scopes, describe_scopes(namer, info->path, module, scopes)},
    };
    if (location.scopes.count && namer->name.bounds.size) {
        location.code = write_code(namer, named, request, scopes[0].function, location.tier);
        location.address -= namer->name.bounds.address;
    }
    if (!location.id)
        return;
    keep_sources(namer, request->image);
    if (location.code && !request->part.from_site && !request->part.until_site)
        tail_calls_add_place(&namer->tail_calls, request->location,
                             (struct native_place){named->names, request->runtime, request->address,
                                                   namer->name.bounds.address, location.code,
                                                   module});
    const char *fix = missing_symbols_fix(request->image, named->names);
    if (!location.scopes.count && !request->part.from_site) {
        AUTO_FREE char *name = text_format("[unknown in %s]", path_basename(info->path));
        location.problem = missing_symbols_problem(catalog, PROBLEM_UNNAMED, info->path, fix);
        catalog_unknown_location(catalog, location, name, module);
        return;
    }
    if (!namer->name.scope_count)
        location.problem = missing_symbols_problem(catalog, PROBLEM_NO_SYMBOLS, info->path, fix);
    location.scopes = cut_part(location.scopes, request->part, &from, &until);
    catalog_add(catalog, &(struct record){RECORD_LOCATION, .location = location});
}

void native_namer_serve(struct native_namer *namer, const struct native_request *request)
{
    if (request->image)
        name_in_binary(namer, request);
    else
        name_in_kernel(namer, request);
}

void native_namer_restore_tail_calls(struct native_namer *namer, struct neighbours pair)
{
    tail_calls_restore(&namer->tail_calls, namer->catalog, pair);
}

void native_namer_begin_segment(struct native_namer *namer)
{
    tail_calls_free(&namer->tail_calls);
    vector_each (named, &namer->images)
        map_free(&named->code);
    arena_free(&namer->segment_arena);
}

void native_namer_free(struct native_namer *namer)
{
    native_namer_begin_segment(namer);
    vector_each (named, &namer->images) {
        if (named->names)
            names_close(named->names);
    }
    vector_free(&namer->images);
    if (namer->kernel)
        kernel_symbols_free(namer->kernel);
    error_free(namer->kernel_trouble);
    free(namer);
}
