/* MIL-kink in C99: a correct port to start from. docs/oracle.md has the protocol.
 *
 *     cc -O2 -o port conformance/milkink_port.c && python bench.py check milkink -- ./port
 *
 * It passes with --full too.
 * SPDX-License-Identifier: MIT */
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void fail(const char *what) {
    fprintf(stderr, "cannot read or hold %s\n", what);
    exit(1);
}

static double *zeros(int count) {
    double *values = calloc(count, sizeof *values);
    if (!values) fail("an array");
    return values;
}

/* Read the line "name count numbers...", which must come next. */
static double *read_line(const char *name, int *count) {
    char found[32];
    if (scanf("%31s %d", found, count) != 2 || strcmp(found, name)) fail(name);
    double *values = zeros(*count);
    for (int i = 0; i < *count; i++)
        if (scanf("%lf", &values[i]) != 1) fail(name);
    return values;
}

/* Does the next line's name start with this letter? */
static int comes_next(char letter) {
    char first;
    if (scanf(" %c", &first) != 1) fail("the next line");
    return ungetc(first, stdin) == letter;
}

static double read_number(const char *name) {
    int count;
    double *values = read_line(name, &count), value = values[0];
    free(values);
    return value;
}

static void write_line(const char *name, const double *values, int count) {
    printf("%s %d", name, count);
    for (int i = 0; i < count; i++) printf(" %.17g", values[i]);
    printf("\n");
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static int ascending(const void *p, const void *q) {
    double a = *(const double *)p, b = *(const double *)q;
    return (a > b) - (a < b);
}

static double dot(int n, const double *w, const double *x) {
    double sum = 0;
    for (int c = 0; c < n; c++) sum += w[c] * x[c];
    return sum;
}

/* Fill w, which is 0 on entry, and return gamma. */
static double fit(int formulation, double M, int n, int bags, const double *sizes,
                  const double *y, const double *X, double *w) {
    int k_bar = 0, m = 0;
    for (int i = 0; i < bags; i++) {
        if (y[i] > 0) m++;
        else k_bar += sizes[i];
    }

    const double *x = X; /* (5): w = M (b - a) */
    for (int i = 0; i < bags; i++) {
        double weight = y[i] > 0 ? M / (m * sizes[i]) : -M / k_bar;
        for (int j = 0; j < sizes[i]; j++, x += n)
            for (int c = 0; c < n; c++) w[c] += weight * x[c];
    }

    double *kinks = zeros(k_bar + m); /* the alphas of (6), and minus the betas of (7) */
    int count = 0;
    x = X;
    for (int i = 0; i < bags; i++) {
        double top = 0;
        for (int j = 0; j < sizes[i]; j++, x += n) {
            double score = dot(n, w, x);
            if (j == 0 || score > top) top = score;
            if (y[i] < 0 && formulation == 1) kinks[count++] = score + 1;
        }
        if (y[i] > 0) kinks[count++] = top - 1;
        else if (formulation == 2) kinks[count++] = top + 1;
    }

    /* The slope starts at minus the number of alphas, and each kink raises it by 1. So it reaches
     * 0 at that number's kink. For separable bags this is gamma_alpha, which Step 0 allows. */
    qsort(kinks, count, sizeof *kinks, ascending);
    double gamma = kinks[count - m - 1];
    free(kinks);
    return gamma;
}

/* Fill decision with each bag's largest w.x - gamma. Above 0, the bag is positive. */
static void decide(int n, int bags, const double *sizes, const double *X, const double *w,
                   double gamma, double *decision) {
    const double *x = X;
    for (int i = 0; i < bags; i++)
        for (int j = 0; j < sizes[i]; j++, x += n) {
            double value = dot(n, w, x) - gamma;
            if (!j || value > decision[i]) decision[i] = value;
        }
}

int main(void) {
    int problem, bags, test_bags = 0, entries;
    while (scanf(" problem 1 %d", &problem) == 1) {
        int formulation = read_number("formulation");
        double M = read_number("M");
        int n = read_number("features");
        double *sizes = read_line("sizes", &bags), *y = read_line("y", &bags);
        double *sizes_test = NULL, *X_test = NULL; /* only with --full */
        if (comes_next('s')) {
            sizes_test = read_line("sizes_test", &test_bags);
            X_test = read_line("X_test", &entries);
        }
        double *X = read_line("X", &entries), *w = zeros(n), *decision = zeros(bags);

        double start = now();
        double gamma = fit(formulation, M, n, bags, sizes, y, X, w);
        double seconds = now() - start;
        decide(n, bags, sizes, X, w, gamma, decision);

        printf("problem 1 %d\n", problem);
        write_line("w", w, n);
        write_line("gamma", &gamma, 1);
        write_line("decision", decision, bags);
        if (X_test) {
            double *decision_test = zeros(test_bags);
            decide(n, test_bags, sizes_test, X_test, w, gamma, decision_test);
            write_line("decision_test", decision_test, test_bags);
            free(sizes_test), free(X_test), free(decision_test);
        }
        write_line("seconds", &seconds, 1);
        fflush(stdout);
        free(sizes), free(y), free(X), free(w), free(decision);
    }
    return 0;
}
