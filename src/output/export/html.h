/* The viewer and its data, as one page. */
#pragma once

#include "output/exporter.h"

extern const struct exporter html_exporter;
