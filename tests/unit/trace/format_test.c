/* Others write their readers from docs/format.md, so its table must be the schema. */
#include "testing.h"

#include <string.h>

#include "base/file.h"
#include "base/text_file.h"
#include "trace/schema.h"

static void manual_gives_each_field_with_its_encoding(void **state)
{
    static const char *const marks[] = {
        [FIELD_NUMBER] = "",          [FIELD_DELTA] = " Δ",       [FIELD_STACK] = " (stack id)",
        [FIELD_TEXT] = " (text)",     [FIELD_BYTES] = " (bytes)", [FIELD_IDS] = " (ids)",
        [FIELD_SCOPES] = " (scopes)",
    };
    (void)state;
    AUTO_CLOSE int file = file_open_regular(-1, SOURCE_DIR "/docs/format.md", 0);
    CLEANUP(buffer_free) struct buffer manual = {0};
    uint64_t modified;
    assert_ok(text_file_read(file, &manual, &modified));
    for (unsigned type = RECORD_RUN; type < RECORD_TYPE_LIMIT; type++) {
        const struct schema *schema = schema_find(type);
        CLEANUP(buffer_free) struct buffer row = {0};
        buffer_add_format(&row, "| %u | `%s` | ", type, schema->name);
        for (const struct field *field = schema->fields; field->name; field++)
            buffer_add_format(&row, "%s%s%s", field->name, marks[field->kind],
                              field[1].name ? ", " : " |");
        if (!strstr(buffer_text(&manual), buffer_text(&row)))
            fail_msg("docs/format.md lacks the row %s", buffer_text(&row));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(manual_gives_each_field_with_its_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
