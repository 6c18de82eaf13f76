#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define FORMAT_ARGUMENTS(result, format)            \
    do {                                            \
        va_list arguments;                          \
        va_start(arguments, format);                \
        (result) = text_vformat(format, arguments); \
        va_end(arguments);                          \
    } while (0)

struct error *error_new(const char *format, ...)
{
    struct error *error = allocate_zeroed(1, sizeof *error);
    FORMAT_ARGUMENTS(error->cause, format);
    return error;
}

struct error *error_from_errno(int number, const char *format, ...)
{
    AUTO_FREE char *what = NULL;
    FORMAT_ARGUMENTS(what, format);
    struct error *error = error_new("%s: %s", what, strerror(number));
    error->number = number;
    return error;
}

struct error *error_with_fix(struct error *error, const char *format, ...)
{
    if (error) {
        free(error->fix);
        FORMAT_ARGUMENTS(error->fix, format);
    }
    return error;
}

struct error *error_with_context(struct error *error, const char *format, ...)
{
    if (error) {
        AUTO_FREE char *context = NULL;
        AUTO_FREE char *cause = error->cause;
        FORMAT_ARGUMENTS(context, format);
        error->cause = text_format("%s: %s", context, cause);
    }
    return error;
}

void error_free(struct error *error)
{
    if (!error)
        return;
    free(error->cause);
    free(error->fix);
    free(error);
}

void error_report(struct error *error)
{
    warn_user("%s.%s%s", error->cause, error->fix ? " " : "", error->fix ? error->fix : "");
    error_free(error);
}

void warn_user(const char *format, ...)
{
    AUTO_FREE char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    AUTO_FREE char *harmless = text_printable(message);
    fprintf(stderr, "jitsight: %s\n", harmless);
}
