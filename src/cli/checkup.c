#include "cli/checkup.h"

#include <stdio.h>

#include "base/text.h"

#define VERDICT_WIDTH 9
#define TOPIC_WIDTH 19

void checkup_say(enum verdict verdict, const char *topic, const char *fix, const char *format, ...)
{
    static const char *const words[] = {"ok", "limited", "FAILED"};
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *finding = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *harmless = text_printable(finding);
    printf("%-*s%-*s%s\n", VERDICT_WIDTH, words[verdict], TOPIC_WIDTH, topic, harmless);
    if (fix) {
        AUTO_FREE char *harmless_fix = text_printable(fix);
        printf("%*s%s\n", VERDICT_WIDTH + TOPIC_WIDTH, "", harmless_fix);
    }
}

void checkup_say_error(enum verdict verdict, const char *topic, struct error *error)
{
    checkup_say(verdict, topic, error->fix, "%s", error->cause);
    error_free(error);
}
