// The checks of the C++ test programs, in the form that `tally` counts.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>

inline int failures = 0;

inline void expect(bool holds, const char *text, int line) {
    if (!holds) {
        std::printf("      line %d: %s\n", line, text);
        ++failures;
    }
}

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

inline void run(const char *name, void (*test)()) {
    const int before = failures;
    test();
    std::printf("%s  %s\n", failures == before ? "ok  " : "FAIL", name);
    std::fflush(stdout);
}

#define RUN(test) run(#test, test)

inline bool near(double a, double b, double tolerance = 1e-4) { return std::abs(a - b) <= tolerance; }

inline bool has(const std::string &text, const char *part) { return text.find(part) != std::string::npos; }
