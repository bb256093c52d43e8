/* Steps a network of multiplexers through clock cycles, 128 independent runs at a time.
 *
 * Each node has two words: the runs in which it is surely 1, and those in which it is surely 0.
 * So inverting is free, and a run that is in neither word holds X.
 */
#include <stdint.h>
#include <string.h>

typedef uint64_t word __attribute__((vector_size(16), aligned(8)));

struct program {
    uint64_t inputs, undefined, registers, nodes, outputs;
    const uint32_t *operands; /* select, high and low of each node, then outputs, then next state */
    word *values, *sampled;
    word *noise; /* the state of the generator behind undefined values */
    word *moved; /* for each register, the runs in which it rose and in which it fell */
};

static inline void run(const struct program *p, uint64_t cycles, const word *in, word *out,
                       const int rails) {
    word *const v = p->values, *const state = v + 2 * (1 + p->inputs + p->undefined);
    const uint64_t nodes = p->nodes, registers = p->registers;
    while (cycles--) {
        word *to = v + 2;
        for (uint64_t i = 0; i < p->inputs; i++, to += 2, in += rails)
            to[0] = in[0], to[1] = rails == 2 ? in[1] : ~in[0];
        for (uint64_t i = 0; rails == 1 && i < p->undefined; i++, to += 2) {
            word x = *p->noise;
            x ^= x << 13, x ^= x >> 7, x ^= x << 17;
            to[0] = *p->noise = x, to[1] = ~x;
        }
        const uint32_t *o = p->operands;
        to = state + 2 * registers;
        for (uint64_t i = 0; i < nodes; i++, o += 3, to += 2) {
            const word s = v[o[0]], high = v[o[1]], low = v[o[2]];
            if (rails == 1) {
                const word y = (s & high) | (~s & low);
                to[0] = y, to[1] = ~y;
            } else {
                const word n = v[o[0] ^ 1], not_high = v[o[1] ^ 1], not_low = v[o[2] ^ 1];
                to[0] = (s & high) | (n & low) | (high & low);
                to[1] = (s & not_high) | (n & not_low) | (not_high & not_low);
            }
        }
        for (uint64_t i = 0; i < p->outputs; i++, o++)
            for (int rail = 0; rail < rails; rail++) *out++ = v[*o ^ rail];
        for (uint64_t i = 0; i < 2 * registers; i += 2, o++) {
            const word one = v[*o], zero = rails == 2 ? v[*o ^ 1] : ~one;
            if (rails == 2) p->moved[i] |= state[i + 1] & one, p->moved[i + 1] |= state[i] & zero;
            p->sampled[i] = one, p->sampled[i + 1] = zero;
        }
        memcpy(state, p->sampled, 2 * registers * sizeof(word));
    }
}

void run_two_valued(const struct program *p, uint64_t cycles, const word *in, word *out) {
    run(p, cycles, in, out, 1);
}

void run_three_valued(const struct program *p, uint64_t cycles, const word *in, word *out) {
    run(p, cycles, in, out, 2);
}
