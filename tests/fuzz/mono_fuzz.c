/* The symbol files that Mono's module reads inside the program: .mdb and portable .pdb. */
#include <mono/metadata/tokentype.h>

#include "fuzz.h"
#include "symbols.h"

#define METHODS 6

/* The module's own stands among calls to Mono. */
void source_points_add(struct source_points *points, uint32_t il_offset, uint32_t line,
                       uint32_t document)
{
    (void)il_offset, (void)line;
    if (!points->count++)
        points->document = document;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor file = cursor_over(bytes, size);
    bool is_mdb = mdb_guid(file);
    if (!is_mdb && !pdb_guid(file))
        return 0;
    for (uint32_t row = 0; row <= METHODS; row++) {
        struct source_points points = {0};
        char path[AGENT_NAME_SIZE] = "";
        (is_mdb ? mdb_read_points : pdb_read_points)(file, MONO_TOKEN_METHOD_DEF | row, &points);
        FUZZ_CHECK(points.count <= size);
        (is_mdb ? mdb_read_path : pdb_read_path)(file, points.document, path);
        fuzz_use_text(path);
    }
    return 0;
}
