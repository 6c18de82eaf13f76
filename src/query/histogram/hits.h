/* The first half of a histogram's making: each sample gets a space, an address and a symbol. */
#pragma once

#include "query/histogram/histogram.h"

#define NO_SYMBOL UINT32_MAX

struct hit {
    uint64_t address;
    uint32_t space;
    uint32_t symbol;
    /* The fields above are its identity. */
    uint64_t weight;
};

struct hits {
    VECTOR(struct hit) all;
};

/* Fills in the histogram's process, spaces, symbols and omissions. Fails on a wrong pattern. */
struct error *hits_find(struct histogram *histogram, struct hits *hits);
void hits_free(struct hits *hits);
