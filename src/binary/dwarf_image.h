/*
 * libdw, at work on a copy of just the sections that names and lines need. Given the file itself,
 * it would load every debug section, whatever its size. All zero is empty.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "binary/elf_file.h"

struct dwarf_image {
    struct buffer bytes;
    Elf *elf;
    Dwarf *dwarf;
};

/* Close the image on failure too. */
struct error *dwarf_image_load(const struct elf_file *file, struct dwarf_image *image);

/* Empty if absent. */
struct cursor dwarf_image_section(const struct dwarf_image *image, const char *name);

/* Leaves the image empty. */
void dwarf_image_close(struct dwarf_image *image);
