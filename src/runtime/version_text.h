/* For a VM that exports no version, but has it in a text among its constants. */
#pragma once

#include "binary/binary.h"

/* Copies the word that follows `prefix` and starts with a digit. Otherwise changes nothing. */
void version_text_find(const struct binary *binary, const char *section_name, const char *prefix,
                       char *version, size_t size);
