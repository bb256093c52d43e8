// Writes the stimulus (four coefficients, then the samples) and the expected results.
#include <stdio.h>

#include "filter_model.h"

static const int kCoefficients[] = {91, 127, 118, -23};
static const int kSamples = 120;

// A ramp, quiet noise, full-scale noise, then a full-scale square wave.
static int sample_at(int n, unsigned* state) {
  *state = *state * 1664525u + 1013904223u;
  const int noise = static_cast<int>(*state >> 20) - 2048;
  if (n >= 100) return n / 5 % 2 ? -2048 : 2047;
  return n < 16 ? 9 * n : n < 64 ? noise / 8 : noise;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  FILE* stimulus = fopen(argv[1], "w");
  FILE* expected = fopen(argv[2], "w");
  FilterModel model(kCoefficients);
  unsigned state = 5;
  for (int value : kCoefficients) fprintf(stimulus, "%03x\n", to_bits(value, 8));
  for (int n = 0; n < kSamples; ++n) {
    const int sample = sample_at(n, &state);
    int result;
    fprintf(stimulus, "%03x\n", to_bits(sample, 12));
    if (model.step(sample, &result)) fprintf(expected, "%03x\n", to_bits(result, 12));
  }
  return fclose(stimulus) | fclose(expected);
}
