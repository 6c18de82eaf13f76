#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "fuzz.h"
#include "import/import.h"
#include "output/export/chrome.h"
#include "output/export/elf.h"
#include "output/export/firefox.h"
#include "output/export/pprof.h"
#include "output/export/speedscope.h"
#include "output/export/svg.h"
#include "output/folded.h"
#include "output/report.h"
#include "output/viewer/parts.h"
#include "perf_data/perf_data.h"
#include "query/transforms.h"
#include "trace/chunk.h"

#define MOST_KEYS 4

static bool succeeds(struct error *error)
{
    bool is_null = !error;
    error_free(error);
    return is_null;
}

static void write_report(FILE *out, struct view *view, bool as_json)
{
    struct report_options options = {0};
    for (size_t i = 0; i < SECTION_COUNT; i++)
        options.sections[i] = true;
    (as_json ? report_write_json : report_write_text)(out, view, &options);
}

static void write_parts(FILE *out, const struct view *view)
{
    struct viewer_subject subject = {.profile = view->selection->profile,
                                     .before = view->selection->profile,
                                     .query = view->selection->query,
                                     .files = (char *const[]){NULL},
                                     .before_file = ""};
    for (const struct viewer_part_kind *const *kind = viewer_part_kinds; *kind; kind++) {
        for (uint32_t key = 0; key < ((*kind)->list ? MOST_KEYS : 1); key++)
            (*kind)->write(&subject, key, out);
    }
}

/* One kind for each input keeps a run short. */
static void write_output(struct view *view, size_t choice)
{
    static const struct exporter *const exporters[] = {
        &folded_exporter,     &svg_exporter,    &pprof_exporter, &firefox_exporter,
        &speedscope_exporter, &chrome_exporter, &elf_exporter,
    };
    FILE *out = fopen("/dev/null", "we");
    if (!out)
        abort();
    struct export_options options = {0};
    choice %= COUNT_OF(exporters) + 3;
    const struct exporter *exporter = choice < COUNT_OF(exporters) ? exporters[choice] : NULL;
    if (choice == COUNT_OF(exporters))
        write_parts(out, view);
    else if (!exporter)
        write_report(out, view, choice % 2);
    else if (!exporter->check || succeeds(exporter->check(view, &options)))
        exporter->write(out, view, &options);
    fclose(out);
}

static void use_profile(struct profile *profile, size_t choice)
{
    CLEANUP(query_free)
    struct query query = {.by = choice % (BY_LABEL + 1),
                          .weigh_by_period = choice % 7 == 0,
                          .samples_optional = true,
                          .with_details = true};
    if (choice % 11 == 0)
        vector_push(&query.transforms, (struct transform){TRANSFORM_NO_INLINE, NULL});
    if (!succeeds(transforms_apply(profile, &query)))
        return;
    CLEANUP(selection_free) struct selection selection;
    if (!succeeds(selection_make(profile, &query, &selection)))
        return;
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    write_output(&view, choice);
}

bool fuzz_read_file(const void *bytes, size_t size)
{
    AUTO_CLOSE int file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || !file_write_all(file, bytes, size))
        abort();
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    CLEANUP(profile_free) struct profile profile;
    profile_init(&profile);
    profile.details.wanted = true;
    if (!succeeds(import_profile(&profile, &perf_data_importer, path)))
        return false;
    profile_finish(&profile);
    size_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += ((const uint8_t *)bytes)[i];
    use_profile(&profile, sum);
    return true;
}

bool fuzz_read_records(const void *bytes, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    AUTO_FREE void *stored = allocate(room);
    struct chunk_header header = {.stored_size = ZSTD_compress(stored, room, bytes, size, -5),
                                  .plain_size = size};
    chunk_seal(&header, stored);
    CLEANUP(buffer_free) struct buffer file = {0};
    buffer_add_text(&file, TRACE_MAGIC);
    buffer_add(&file, &(uint32_t){TRACE_VERSION}, sizeof(uint32_t));
    buffer_add(&file, &header, sizeof header);
    buffer_add(&file, stored, header.stored_size);
    return fuzz_read_file(file.bytes, file.size);
}
