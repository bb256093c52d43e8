/* Steps a network of AND gates and multiplexers through clock cycles, 128 runs at a time.
 *
 * Each node has two words: the runs in which it is surely 1, and those in which it is surely 0.
 * So inverting is free, and a run that is in neither word holds X.
 */
#include <stdint.h>
#include <string.h>

typedef uint64_t word __attribute__((vector_size(16), aligned(8)));

struct program {
    uint64_t inputs, undefined, registers, levels, outputs;
    /* For each level: how many ANDs, how many multiplexers, and their operands as byte offsets.
     * Then the outputs, then the next state. */
    const uint32_t *code;
    word *values, *sampled;
    word *noise; /* the state of the generator behind undefined values */
    word *moved; /* for each register, the runs in which it rose and in which it fell */
};

#define ONE(offset) (*(const word *)(base + (offset)))
#define ZERO(offset) ONE((offset) ^ sizeof(word))

static inline __attribute__((always_inline)) void
run(const struct program p, uint64_t cycles, const word *in, word *out, const int rails) {
    const char *const base = (const char *)p.values;
    word *const state = p.values + 2 * (1 + p.inputs + p.undefined);
    while (cycles--) {
        word *to = p.values + 2;
        for (uint64_t i = 0; i < p.inputs; i++, to += 2, in += rails)
            to[0] = in[0], to[1] = rails == 2 ? in[1] : ~in[0];
        for (uint64_t i = 0; rails == 1 && i < p.undefined; i++, to += 2) {
            word x = *p.noise;
            x ^= x << 13, x ^= x >> 7, x ^= x << 17;
            to[0] = *p.noise = x, to[1] = ~x;
        }
        const uint32_t *c = p.code;
        to = state + 2 * p.registers;
        for (uint64_t level = 0; level < p.levels; level++) {
            const word *const ands = to + 2 * c[0], *const multiplexers = ands + 2 * c[1];
            for (c += 2; to < ands; c += 2, to += 2) {
                const word one = ONE(c[0]) & ONE(c[1]);
                to[1] = rails == 2 ? ZERO(c[0]) | ZERO(c[1]) : ~one;
                to[0] = one;
            }
            for (; to < multiplexers; c += 3, to += 2) {
                const word high = ONE(c[0]), low = rails == 2 ? ZERO(c[0]) : ~high;
                const word zero = (high & ONE(c[1])) | (low & ONE(c[2]));
                to[0] = rails == 2 ? (low | ZERO(c[1])) & (high | ZERO(c[2])) : ~zero;
                to[1] = zero;
            }
        }
        for (uint64_t i = 0; i < p.outputs; i++, c++) {
            *out++ = ONE(*c);
            if (rails == 2) *out++ = ZERO(*c);
        }
        for (uint64_t i = 0; i < 2 * p.registers; i += 2, c++) {
            const word one = ONE(*c), zero = rails == 2 ? ZERO(*c) : ~one;
            if (rails == 2) p.moved[i] |= state[i + 1] & one, p.moved[i + 1] |= state[i] & zero;
            p.sampled[i] = one, p.sampled[i + 1] = zero;
        }
        memcpy(state, p.sampled, 2 * p.registers * sizeof(word));
    }
}

void run_two_valued(const struct program *p, uint64_t cycles, const word *in, word *out) {
    run(*p, cycles, in, out, 1);
}

void run_three_valued(const struct program *p, uint64_t cycles, const word *in, word *out) {
    run(*p, cycles, in, out, 2);
}
