#include "output/viewer/page.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "base/text.h"
#include "output/viewer/capture.h"

#define GZIP_LEVEL 6
#define GROUP_BYTES 3
#define GROUP_LETTERS 4
#define LETTER_BITS 6

/* The files of viewer/: see jitsight_embed_all in cmake/Embed.cmake. */
extern const char viewer_files[];

static const char *after_text(const char *text)
{
    return text + strlen(text) + 1;
}

static const char *next_file(const char *name)
{
    return after_text(after_text(name));
}

static void add_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += GROUP_BYTES) {
        uint32_t group = 0;
        for (size_t i = 0; i < GROUP_BYTES; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        uint8_t *room = buffer_room(out, GROUP_LETTERS);
        for (size_t i = GROUP_LETTERS; i-- > 0; group >>= LETTER_BITS)
            room[i] = at + i > size ? '=' : letters[group % (1U << LETTER_BITS)];
        out->size += GROUP_LETTERS;
    }
}

static void write_base64(FILE *out, const void *bytes, size_t size)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    add_base64(&text, bytes, size);
    fputs(buffer_text(&text), out);
}

static void write_import_map(FILE *out, const char *nonce)
{
    fprintf(out, "<script type=\"importmap\" nonce=\"%s\">{\"imports\": {", nonce);
    const char *comma = "";
    for (const char *name = viewer_files; *name; name = next_file(name)) {
        if (!text_ends_with(name, ".js"))
            continue;
        /* Or else an error's place is the whole URL. */
        AUTO_FREE char *script = text_format("%s//# sourceURL=viewer/%s\n", after_text(name), name);
        fprintf(out, "%s\n\"#viewer/%s\": \"data:text/javascript;base64,", comma, name);
        write_base64(out, script, strlen(script));
        fputc('"', out);
        comma = ",";
    }
    fputs("\n}}</script>\n", out);
}

/* It need only be unknown to whoever made the profile, so the clock will do at a pinch. */
static void add_nonce(struct buffer *out)
{
    struct timespec unforeseen = {0};
    if (getrandom(&unforeseen, sizeof unforeseen, 0) != sizeof unforeseen)
        clock_gettime(CLOCK_REALTIME, &unforeseen);
    add_base64(out, (const uint8_t *)&unforeseen, sizeof unforeseen);
}

static void write_start(FILE *out, bool is_served)
{
    CLEANUP(buffer_free) struct buffer letters = {0};
    add_nonce(&letters);
    const char *nonce = buffer_text(&letters);
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\"%s>\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'nonce-%s' 'strict-dynamic'; style-src 'nonce-%s'; img-src data:; "
            "connect-src %s; base-uri 'none'; form-action 'none'; "
            "require-trusted-types-for 'script'; trusted-types 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"referrer\" content=\"no-referrer\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>jitsight</title>\n<style nonce=\"%s\">\n",
            is_served ? " data-served" : "", nonce, nonce, is_served ? "'self'" : "'none'", nonce);
    for (const char *name = viewer_files; *name; name = next_file(name)) {
        if (text_ends_with(name, ".css"))
            fputs(after_text(name), out);
    }
    fputs("</style>\n", out);
    write_import_map(out, nonce);
    fprintf(out,
            "<script type=\"module\" nonce=\"%s\">import '#viewer/main.js';</script>\n"
            "</head>\n<body>\n<noscript>This profile needs JavaScript to be shown.</noscript>\n",
            nonce);
}

static void write_end(FILE *out)
{
    fputs("</body>\n</html>\n", out);
}

struct packer {
    const struct viewer_subject *subject;
    struct libdeflate_compressor *compressor;
    FILE *out;
};

/* See viewer/data/embedded.js. Browsers parse a <div> much faster than a <script>. */
static void write_part(const struct packer *packer, const struct viewer_part_kind *kind,
                       uint32_t key)
{
    CLEANUP(capture_free) struct capture part;
    if (!kind->write(packer->subject, key, capture_open(&part)))
        return;
    capture_close(&part);
    size_t room = libdeflate_gzip_compress_bound(packer->compressor, part.written.size);
    AUTO_FREE void *packed = allocate(room);
    size_t size = libdeflate_gzip_compress(packer->compressor, buffer_text(&part.written),
                                           part.written.size, packed, room);
    fprintf(packer->out, "<div hidden id=\"part:%s", kind->name);
    if (kind->list)
        fprintf(packer->out, "/%" PRIu32, key);
    fprintf(packer->out, "\" data-size=\"%zu\">", part.written.size);
    write_base64(packer->out, packed, size);
    fputs("</div>\n", packer->out);
}

void viewer_page_export(const struct viewer_subject *subject, FILE *out)
{
    struct packer packer = {subject, libdeflate_alloc_compressor(GZIP_LEVEL), out};
    if (!packer.compressor)
        out_of_memory();
    write_start(out, false);
    for (const struct viewer_part_kind *const *kind = viewer_part_kinds; *kind; kind++) {
        struct viewer_keys keys = {0};
        if ((*kind)->list)
            (*kind)->list(subject, &keys);
        else
            vector_push(&keys.all, 0);
        for (size_t i = 0; i < keys.all.count && !ferror(out); i++)
            write_part(&packer, *kind, keys.all.items[i]);
        vector_free(&keys.all);
    }
    write_end(out);
    libdeflate_free_compressor(packer.compressor);
}

void viewer_page_for_server(FILE *out)
{
    write_start(out, true);
    write_end(out);
}
