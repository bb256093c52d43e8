#pragma once

#include "fixed_point.h"

class FilterModel {
 public:
  static const int kTaps = 4;

  explicit FilterModel(const int* coefficients) : coefficients_(coefficients) {}

  // Returns whether this sample gives a result.
  bool step(int sample, int* result) {
    for (int i = kTaps - 1; i > 0; --i) history_[i] = history_[i - 1];
    history_[0] = sample;
    int sum = 0;
    for (int i = 0; i < kTaps; ++i) sum += coefficients_[i] * history_[i];
    *result = saturate(round_fraction(sum, 6), 12);
    return count_++ % 2 == 1;
  }

 private:
  const int* coefficients_;
  int history_[kTaps] = {};
  int count_ = 0;
};
