#include "naming/line_writer.h"

static bool continues_row(const struct line_writer *writer, struct code_span span,
                          struct scope_list scopes)
{
    if (span.start != writer->span.end || scopes.count != writer->scopes.count)
        return false;
    for (size_t i = 0; i < scopes.count; i++) {
        const struct scope *a = &scopes.items[i];
        const struct scope *b = &writer->scopes.items[i];
        if (a->function != b->function || a->line != b->line || a->file != b->file)
            return false;
    }
    return true;
}

static void write_row(struct line_writer *writer)
{
    struct code_line_record record = {writer->code,
                                      writer->span.start,
                                      writer->span.end - writer->span.start,
                                      {writer->scopes.items, writer->scopes.count}};
    if (record.scopes.count > 1 || (record.scopes.count && record.scopes.items[0].line))
        catalog_add(writer->catalog, &(struct record){RECORD_CODE_LINE, .code_line = record});
    writer->scopes.count = 0;
}

void line_writer_add(struct line_writer *writer, struct code_span span, struct scope_list scopes)
{
    if (continues_row(writer, span, scopes)) {
        writer->span.end = span.end;
        return;
    }
    write_row(writer);
    writer->span = span;
    for (size_t i = 0; i < scopes.count; i++)
        vector_push(&writer->scopes, scopes.items[i]);
}

void line_writer_finish(struct line_writer *writer)
{
    write_row(writer);
    vector_free(&writer->scopes);
}
