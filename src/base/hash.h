/* 64-bit FNV-1a. Saved models hold its values, so it never changes. */
#ifndef JUML_BASE_HASH_H
#define JUML_BASE_HASH_H

#include <stdint.h>
#include <string.h>

#define JUML_HASH_START UINT64_C(0xcbf29ce484222325)
#define JUML_HASH_PRIME UINT64_C(0x100000001b3)

/* Takes the bytes from the lowest, so that the hash does not depend on the machine's byte order. */
static inline uint64_t juml_hash_integer(uint64_t hash, uint64_t value)
{
    for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ ((value >> shift) & 0xff)) * JUML_HASH_PRIME;
    return hash;
}

/* Hashes doubles or 64-bit integers. */
static inline uint64_t juml_hash_words(uint64_t hash, const void *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, (const char *)words + i * 8, sizeof word);
        hash = juml_hash_integer(hash, word);
    }
    return hash;
}

/* Includes the terminator, so that "a", "bc" and "ab", "c" differ. */
static inline uint64_t juml_hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * JUML_HASH_PRIME;
    while (*text++);
    return hash;
}

#endif
