#include "library.h"

#include <stdio.h>
#include <stdlib.h>

#include "own_recorder.h"

#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)

struct channel_anchor library_anchor;
struct sender library_sender = {.anchor = &library_anchor};

/* Unlike a symbol, a note survives static linking and stripping. */
__asm__(".pushsection " CHANNEL_NOTE_SECTION ", \"a\", @note\n"
        ".balign 4\n"
        ".long 2f - 1f, 4, " NUMBER_TEXT(CHANNEL_NOTE_TYPE) "\n"
                                                            "1: .asciz \"" CHANNEL_NOTE_OWNER "\"\n"
                                                            "2: .balign 4\n"
                                                            ".long library_anchor - .\n"
                                                            ".popsection");

static void adopt_recorder(const char *names)
{
    snprintf(library_anchor.recorder, sizeof library_anchor.recorder, "%s", names);
    atomic_fetch_add(&library_anchor.invitation, 1);
    atomic_store(&library_anchor.active, 1);
}

/* Before the constructors of a program that links us statically. */
static __attribute__((constructor(101))) void library_begin(void)
{
    const char *names = secure_getenv(CHANNEL_VARIABLE);
    if (names && *names)
        adopt_recorder(names);
    atomic_store(&library_anchor.magic, CHANNEL_ANCHOR_MAGIC);
    own_recorder_start_if_asked();
}
