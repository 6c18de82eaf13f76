#include "query/annotate/confinement.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

bool path_has_source_extension(const char *path)
{
    static const char *const extensions[] = {
        "asm", "c",  "c++",  "cc",  "cjs", "clj", "cljc", "cpp",    "cs",    "cts", "cu",
        "cxx", "d",  "dart", "erl", "ex",  "f",   "f90",  "fs",     "go",    "h",   "groovy",
        "h++", "hh", "hpp",  "hs",  "hxx", "inc", "inl",  "ipp",    "java",  "jl",  "js",
        "jsx", "kt", "kts",  "lua", "m",   "mjs", "ml",   "mm",     "mts",   "nim", "php",
        "pl",  "pm", "py",   "pyx", "r",   "rb",  "rs",   "s",      "scala", "scm", "swift",
        "tcc", "ts", "tsx",  "vb",  "wat", "zig", "lisp", "coffee",
    };
    const char *dot = strrchr(path_basename(path), '.');
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++) {
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return true;
    }
    return false;
}

bool path_looks_like_source(const char *path)
{
    return *path != '.' && !strstr(path, "/.") && path_has_source_extension(path);
}

/* What follows `folder` in `path`, or NULL if it lies elsewhere. Both are resolved. */
static const char *path_below(const char *folder, const char *path)
{
    const char *rest = text_after(path, strcmp(folder, "/") == 0 ? "" : folder);
    return rest && *rest == '/' ? rest + 1 : NULL;
}

int confined_open(const char *folder, const char *path, bool only_source)
{
    AUTO_FREE char *whole = text_format("%s/%s", folder, path);
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    AUTO_FREE char *real_path = realpath(whole, NULL);
    const char *rest = real_folder && real_path ? path_below(real_folder, real_path) : NULL;
    if (!rest || (only_source && !path_looks_like_source(rest)))
        return -1;
    /* From the folder, so that a link that was made just now cannot lead out either. */
    AUTO_CLOSE int root = open(real_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? -1 : file_open_regular(root, rest, O_NOFOLLOW);
}
