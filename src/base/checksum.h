/* A quick hash, against accidents only. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t checksum_of(uint64_t seed, const void *data, size_t size);
