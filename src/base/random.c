/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011). The seed is the key; counter and purpose are the
 * counter. */
#include <juml/random.h>

uint64_t juml_random_bits(uint64_t seed, uint64_t purpose, uint64_t counter)
{
    uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    uint32_t x[4] = {(uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)purpose,
                     (uint32_t)(purpose >> 32)};
    for (int round = 0; round < 10; round++) {
        const uint64_t first = UINT64_C(0xD2511F53) * x[0];
        const uint64_t second = UINT64_C(0xCD9E8D57) * x[2];
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ key[0];
        x[1] = (uint32_t)second;
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ key[1];
        x[3] = (uint32_t)first;
        key[0] += 0x9E3779B9;
        key[1] += 0xBB67AE85;
    }
    return (uint64_t)x[1] << 32 | x[0];
}

double juml_random_real(uint64_t seed, uint64_t purpose, uint64_t counter)
{
    return (double)(juml_random_bits(seed, purpose, counter) >> 11) * 0x1p-53;
}
