#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "output/annotate/page.h"

#define OFFSET_WIDTH 7
#define DEEPEST_INDENT 12

static const char *const content_notes[] = {
    [LISTING_WHOLE] = NULL,
    [LISTING_EXCERPTS] = "It had few samples, so only the bytes around them were kept. Record for "
                         "longer, or at a higher rate, to see all.",
    [LISTING_NO_BYTES] = "Its bytes are not in the profile. They are kept for code in which a "
                         "sample ends, unless recording was with --no-code.",
    [LISTING_BYTECODE] = NULL,
    [LISTING_OTHER_MACHINE] = "It is for a processor other than x86, and cannot be decoded.",
    [LISTING_TOO_LARGE] = "There is too much code to decode. Choose fewer functions or samples.",
};

static char *describe_code(const struct page *page, const struct listing *listing)
{
    const struct profile *profile = page->profile;
    const struct profile_code *code = &profile->code.items[listing->code];
    struct buffer words = {0};
    if (*code->compiler)
        buffer_add_format(&words, " (%s)", code->compiler);
    if (code->flags & CODE_RECORD_OSR)
        buffer_add_text(&words, ", entered from a loop");
    if (code->flags & CODE_RECORD_PIECE)
        buffer_add_text(&words, ", a further piece");
    if (listing->is_inlined)
        buffer_add_format(&words, ", inlined in %s",
                          profile->functions.items[code->function].shown_name);
    buffer_add_format(&words, ", %s%s at 0x%" PRIx64, units_size(code->size).text,
                      code->flags & CODE_RECORD_BYTECODE ? " of bytecode" : "", code->address);
    if (code->process)
        buffer_add_format(&words, " in pid %" PRIu64 ", from %s",
                          profile->processes.items[code->process].pid, units_time(code->time).text);
    if (listing->cost.total)
        buffer_add_format(&words, ": %s of the function",
                          percent_text(listing->cost.total, page->annotation->cost.total).text);
    else
        buffer_add_text(&words, ": no samples");
    return buffer_text(&words);
}

static void write_heading(struct page *page, const struct listing *listing)
{
    enum tier tier = page->profile->code.items[listing->code].tier;
    AUTO_FREE char *words = describe_code(page, listing);
    terminal_title(&page->terminal, "Code");
    terminal_put(&page->terminal, style_of_tier(tier), tier_name(tier));
    terminal_words(&page->terminal, STYLE_PLAIN, "%s", words);
    terminal_end_line(&page->terminal);
}

static void indent(struct page *page, size_t depth)
{
    for (size_t i = 0; i < MIN(depth, DEEPEST_INDENT); i++)
        terminal_put(&page->terminal, STYLE_DIM, "│ ");
}

static void write_scope(struct page *page, const struct line_scope *scope, size_t depth)
{
    const struct source_file *file = sources_find(page->sources, scope->file);
    AUTO_FREE char *text = source_file_line(file, scope->line);
    if (text)
        page_warn_of_file(page, file);
    CLEANUP(buffer_free) struct buffer place = {0};
    if (depth)
        buffer_add_format(&place, "%s  ",
                          page->profile->functions.items[scope->function].shown_name);
    if (scope->line)
        buffer_add_format(&place, "%s:%" PRIu32, path_basename(scope->file), scope->line);
    else
        buffer_add_text(&place, "(line unknown)");
    if (text)
        buffer_add_format(&place, "  %s", text + strspn(text, " "));
    terminal_tab(&page->terminal, COST_WIDTH);
    indent(page, depth);
    page_finish_line(page, STYLE_TIER + TIER_RUNTIME, buffer_text(&place));
}

static bool says_nothing(const struct line_span *span)
{
    return !span || (span->scope_count == 1 && !span->scopes[0].line);
}

/* Writes the scopes from the first that differs. On a return to a caller, it names that again. */
static void write_scopes(struct page *page, const struct line_span *span,
                         const struct line_span *last)
{
    if (says_nothing(span)) {
        if (!says_nothing(last))
            write_scope(page, &(struct line_scope){.file = page->profile->frames.items[0].file}, 0);
        return;
    }
    size_t same = 0;
    while (last && same < MIN(span->scope_count, last->scope_count) &&
           span->scopes[same].function == last->scopes[same].function &&
           span->scopes[same].line == last->scopes[same].line &&
           span->scopes[same].file == last->scopes[same].file)
        same++;
    if (last && same == span->scope_count && same < last->scope_count)
        same--;
    for (; same < span->scope_count; same++)
        write_scope(page, &span->scopes[same], same);
}

static const char *jump_mark(const struct decoded_instruction *instruction)
{
    if (!instruction || instruction->jump == JUMP_NONE)
        return "  ";
    if (instruction->jump != JUMP_WITHIN)
        return "→ ";
    return instruction->jump_offset <= instruction->offset ? "↑ " : "↓ ";
}

static void write_row(struct page *page, const struct listing *listing,
                      const struct listing_row *row)
{
    struct terminal *terminal = &page->terminal;
    const struct decoded_instruction *instruction = row->instruction;
    bool is_guess = instruction && instruction->is_guess;
    AUTO_FREE char *offset = text_format("%" PRIx64, row->offset);
    page_cost(page, row->cost);
    if (page->with_source && row->span)
        indent(page, row->span->scope_count - 1);
    page_right(page, STYLE_DIM, OFFSET_WIDTH, offset);
    terminal_put(terminal, STYLE_PLAIN, instruction && instruction->is_jump_target ? ":" : " ");
    terminal_put(terminal, STYLE_WARNING, is_guess ? "?" : " ");
    terminal_put(terminal, STYLE_PLAIN, jump_mark(instruction));
    page->has_guesses |= is_guess;
    if (instruction)
        page_finish_line(page, is_guess ? STYLE_DIM : STYLE_PLAIN, instruction->text);
    else
        page_finish_line(page, STYLE_DIM,
                         listing->content == LISTING_BYTECODE ? "(bytecode)" : "(not known)");
}

static void write_rows(struct page *page, const struct listing *listing)
{
    const struct listing_row *rows = listing->rows.items;
    AUTO_FREE bool *shown = page_choose_rows(page, &rows->cost, sizeof *rows, listing->rows.count);
    const struct line_span *last = NULL;
    uint64_t end = 0;
    bool has_bytes = listing->disassembly.instructions.count;
    for (size_t i = 0; i < listing->rows.count; i++) {
        if (!shown[i])
            continue;
        if (has_bytes && rows[i].offset != end)
            page_gap(page);
        if (page->with_source)
            write_scopes(page, rows[i].span, last);
        write_row(page, listing, &rows[i]);
        last = rows[i].span;
        end = rows[i].offset + (rows[i].instruction ? rows[i].instruction->length : 1);
    }
    if (has_bytes && end < page->profile->code.items[listing->code].size)
        page_gap(page);
}

void page_listing(struct page *page, const struct listing *listing)
{
    write_heading(page, listing);
    if (!listing->rows.count)
        return;
    if (content_notes[listing->content])
        page_note(page, STYLE_DIM, content_notes[listing->content]);
    page_cost_titles(page);
    page_right(page, STYLE_DIM, OFFSET_WIDTH, "Offset");
    terminal_end_line(&page->terminal);
    write_rows(page, listing);
}
