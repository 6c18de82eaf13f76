/* The names that VMs and linkers give to code. Every reader gets every text. */
#include "binary/symbol_name.h"
#include "fuzz.h"
#include "runtime/dotnet/label.h"
#include "runtime/erlang/label.h"
#include "runtime/hotspot/java_names.h"
#include "runtime/jsc/label.h"
#include "runtime/mono/label.h"
#include "runtime/node/label.h"
#include "runtime/php/label.h"

static bool read_node_label(struct code *code)
{
    return node_label_read(code, "/bin/node");
}

static void read_labels(const char *text)
{
    static bool (*const readers[])(struct code *) = {
        dotnet_read_label,   erlang_read_label, jsc_read_label, mono_read_module_label,
        mono_read_map_label, read_node_label,   php_read_label,
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct code *code = code_new(1, 1, "", 0);
        code->label = code->function.name = text; /* an arena would hide a read beyond it */
        readers[i](code);
        fuzz_use_function(&code->function);
        fuzz_use_text(code->compiler);
        code_release(code);
    }
}

static char *take_line(struct cursor *in)
{
    const uint8_t *end = in->left ? memchr(in->at, '\n', in->left) : NULL;
    size_t length = end ? (size_t)(end - in->at) : in->left;
    char *line = allocate_zeroed(length + 1, 1);
    cursor_copy(in, line, length);
    cursor_skip(in, end != NULL);
    return line;
}

/* A line each for the class or the label, the method, its descriptor and its file. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    AUTO_FREE char *text = take_line(&in);
    AUTO_FREE char *name = take_line(&in);
    AUTO_FREE char *descriptor = take_line(&in);
    AUTO_FREE char *file = take_line(&in);
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(buffer_free) struct buffer out = {0};
    read_labels(text);
    fuzz_use_text(symbol_name_readable(text, &arena).name);
    symbol_name_is_plainer(text, name);
    struct source_function function =
        java_name_method(&(struct java_method){text, name, descriptor, file, size % 2}, &arena);
    fuzz_use_function(&function);
    java_name_type(text, &out);
    function = node_function_named(&arena, name, text);
    fuzz_use_function(&function);
    dotnet_add_method_name(&out, label_part_of(text), label_part_of(name));
    return 0;
}
