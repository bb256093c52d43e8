#pragma once

inline int round_fraction(int value, int fraction_bits) {
  const int one = 1 << fraction_bits;
  return (value + one / 2) >> fraction_bits;
}

inline int saturate(int value, int bits) {
  const int highest = (1 << (bits - 1)) - 1;
  const int lowest = -highest - 1;
  return value > highest ? highest : value < lowest ? lowest : value;
}

inline unsigned to_bits(int value, int bits) { return value & ((1u << bits) - 1); }
