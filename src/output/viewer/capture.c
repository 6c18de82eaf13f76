#include "output/viewer/capture.h"

static ssize_t add_bytes(void *buffer, const char *bytes, size_t size)
{
    buffer_add(buffer, bytes, size);
    return (ssize_t)size;
}

FILE *capture_open(struct capture *capture)
{
    *capture = (struct capture){0};
    capture->stream =
        fopencookie(&capture->written, "w", (cookie_io_functions_t){.write = add_bytes});
    if (!capture->stream)
        out_of_memory();
    return capture->stream;
}

void capture_close(struct capture *capture)
{
    if (capture->stream)
        fclose(capture->stream);
    capture->stream = NULL;
}

void capture_free(struct capture *capture)
{
    capture_close(capture);
    buffer_free(&capture->written);
}
