#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static void require(const char *path)
{
    if (access(path, R_OK) != 0) {
        print_message("%s is missing\n", path);
        skip();
    }
}

struct binary *open_binary(const char *path)
{
    require(path);
    struct binary *binary = NULL;
    assert_ok(binary_open(open(path, O_RDONLY | O_CLOEXEC), path, -1, &binary));
    return binary;
}

struct buffer read_whole(const char *path)
{
    require(path);
    struct buffer contents = {0};
    assert_ok(file_read(path, 64 * MIB, &contents));
    return contents;
}

struct symbol symbol_of(struct binary *binary, const char *name)
{
    struct symbol symbol = {0};
    if (!binary_find_symbol(binary, name, &symbol))
        fail_msg("no symbol %s", name);
    return symbol;
}

const char *name_at(struct names *names, uint64_t address)
{
    struct native_name name;
    names_find(names, address, &name);
    return name.scope_count ? name.scopes[0].name : "";
}

int scratch_set_up(void **state)
{
    *state = text_copy("/tmp/jitsight-binary-XXXXXX");
    return mkdtemp(*state) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int scratch_tear_down(void **state)
{
    AUTO_FREE char *folder = *state;
    return nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

void scratch_write(const char *folder, const char *name, const struct buffer *contents)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(file_write_all(descriptor, contents->bytes, contents->size));
}

void scratch_copy(const char *folder, const char *name, const char *source)
{
    struct buffer contents = read_whole(source);
    scratch_write(folder, name, &contents);
    buffer_free(&contents);
}

/* No test may reach the servers of whoever runs it. */
__attribute__((constructor)) static void forget_debuginfod_servers(void)
{
    unsetenv("DEBUGINFOD_URLS");
}
