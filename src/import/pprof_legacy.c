#include "import/pprof_legacy.h"

#define HEADER_WORDS 3
#define JAVA_VERSION 1

static const struct {
    const char *start;
    const char *form;
} text_forms[] = {
    {"heap profile: ", "heap"},
    {"--- heapz ", "Java heap"},
    {"--- contentionz ", "contention"},
    {"--- contention:", "contention"},
    {"--- mutex:", "mutex"},
    {"--- threadz ", "thread"},
    {"goroutine profile: total ", "goroutine"},
    {"threadcreate profile: total ", "thread"},
};

/* A CPU profile starts with the words 0, 3 and its version, of either size and byte order. */
static const char *binary_form(struct cursor head, size_t word_size, bool is_swapped)
{
    uint64_t words[HEADER_WORDS];
    for (size_t i = 0; i < HEADER_WORDS; i++) {
        words[i] = cursor_unsigned(&head, word_size);
        if (is_swapped)
            words[i] = __builtin_bswap64(words[i]) >> 8 * (sizeof *words - word_size);
    }
    if (head.failed || words[0] != 0 || words[1] != HEADER_WORDS || words[2] > JAVA_VERSION)
        return NULL;
    return words[2] == JAVA_VERSION ? "binary Java CPU" : "binary CPU";
}

static const char *form_of(struct cursor head)
{
    for (size_t i = 0; i < COUNT_OF(text_forms); i++) {
        size_t length = strlen(text_forms[i].start);
        if (head.left >= length && memcmp(head.at, text_forms[i].start, length) == 0)
            return text_forms[i].form;
    }
    const char *form = NULL;
    for (size_t size = sizeof(uint32_t); size <= sizeof(uint64_t) && !form; size *= 2) {
        form = binary_form(head, size, false);
        form = form ? form : binary_form(head, size, true);
    }
    return form;
}

static bool recognise(struct cursor head)
{
    return form_of(head) != NULL;
}

static struct error *refuse(struct source *source, struct builder *builder)
{
    (void)builder;
    return error_with_fix(error_new("'%s' is in pprof's legacy %s format, which we do not read",
                                    source->name, form_of(source_peek(source, IMPORT_HEAD_BYTES))),
                          "Convert it with `go tool pprof -proto`.");
}

const struct importer pprof_legacy_importer = {false, recognise, refuse};
