// The loops of `Sampler`, which take the same steps as the CPU's. A test is written so that NaN is accepted.

typedef $T sampled;

// From 0 up to 1.
INLINE sampled sample_unit(u64 word) {
    return sizeof(sampled) == 8 ? (sampled)(i64)(word >> 11) * 1.1102230246251565e-16f
                                : (sampled)(i32)(word >> 40) * 5.9604644775390625e-8f;
}

// From above 0, with all the bits there are.
INLINE sampled sample_open_unit(u64 word) { return ((sampled)word + 0.5f) * 5.421010862427522e-20f; }

// Declares `first` and `second`, the two words of an attempt.
#define TAKE_WORDS(key, attempt)                       \
    const uint4 block = random_block(attempt, 0, key); \
    const u64 first = (u64)block.y << 32 | block.x, second = (u64)block.w << 32 | block.z

// Stirling's series, which starts 8 further on for a small count.
INLINE sampled sample_log_factorial(sampled k) {
    const sampled pair = (k + 1) * (k + 8), x = k < 8 ? k + 9 : k + 1, r = 1 / x, s = r * r;
    const sampled series = r * ((sampled)1 / 12 - s * ((sampled)1 / 360 - s * ((sampled)1 / 1260 - s * ((sampled)1 / 1680))));
    const sampled whole = (x - 0.5f) * log(x) - x + (sampled)0.9189385332046728 + series;
    return k < 8 ? whole - log(pair * (pair + 6) * (pair + 10) * (pair + 12)) : whole;
}

// The first count whose running chance exceeds a fraction. That of `k + 1` is that of `k` times `(n - step k) odds / (k + 1)`.
INLINE sampled sample_search(u64 word, sampled chance, sampled n, sampled step, sampled odds) {
    const sampled u = sample_unit(word);
    sampled left = u - chance, count = 0;
    while (left >= 0 && count < $LONGEST_SEARCH) {
        chance *= (n - step * count) * odds / (count + 1);
        // Rounding may leave the sum of all the chances below 1, so the search ends where they stop counting.
        if (!(u + chance > u)) break;
        left -= chance;
        count += 1;
    }
    return count;
}

OUTLINE sampled sample_gamma(u64 key, sampled shape) {
    const sampled d = shape - (sampled)1 / 3, c = 1 / sqrt(9 * d);
    sampled cube = 0;
    for (u32 attempt = 0; attempt < $MOST_ATTEMPTS; attempt++) {
        TAKE_WORDS(key, attempt);
        const sampled x = sqrt(-2 * log(sample_open_unit(first))) * cospi((sampled)block.w * 4.656612873077393e-10f);
        const sampled u = ((sampled)block.z + 0.5f) * 2.3283064365386963e-10f, root = 1 + c * x, square = x * x;
        cube = root * root * root;
        if (root <= 0) continue;
        if (square * square < (1 - u) * 108 * d * (root < 1 ? root : 1)) break;
        if (!(log(u) >= square * 0.5f + d * (1 - cube + log(cube)))) break;
    }
    return d * cube;
}

OUTLINE sampled sample_poisson(u64 key, sampled mean) {
    if (mean < $LARGE_MEAN) return sample_search(key, exp(-mean), 1, 0, mean);
    const sampled b = (sampled)0.931 + (sampled)2.53 * sqrt(mean), a = (sampled)0.02483 * b - (sampled)0.059;
    sampled k = 0;
    for (u32 attempt = 0; attempt < $MOST_ATTEMPTS; attempt++) {
        TAKE_WORDS(key, attempt);
        const sampled offset = sample_unit(first) - 0.5f, margin = 0.5f - fabs(offset), v = sample_open_unit(second);
        k = floor((2 * a / margin + b) * offset + mean + (sampled)0.43);
        if (margin >= (sampled)0.07 && v <= (sampled)0.9277 - (sampled)3.6224 / (b - 2)) break;
        if (k < 0) continue;
        const sampled height = v * ((sampled)1.1239 + (sampled)1.1328 / (b - (sampled)3.4)) / (a / (margin * margin) + b);
        if (!(log(height) > k * log(mean) - mean - sample_log_factorial(k))) break;
    }
    return k;
}

OUTLINE sampled sample_binomial(u64 key, sampled n, sampled p) {
    const sampled odds = p / (1 - p);
    if (n * p < $LARGE_MEAN) return sample_search(key, exp(n * log1p(-p)), n, 1, odds);
    const sampled deviation = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
    const sampled b = (sampled)1.15 + (sampled)2.53 * deviation, a = (sampled)0.0248 * b + (sampled)0.01 * p - (sampled)0.0873;
    const sampled at_mode = sample_log_factorial(mode) + sample_log_factorial(n - mode), log_odds = log(odds);
    sampled k = 0;
    for (u32 attempt = 0; attempt < $MOST_ATTEMPTS; attempt++) {
        TAKE_WORDS(key, attempt);
        const sampled offset = sample_unit(first) - 0.5f, margin = 0.5f - fabs(offset), v = sample_open_unit(second);
        k = floor((2 * a / margin + b) * offset + n * p + 0.5f);
        if (k < 0 || k > n) continue;
        if (margin >= (sampled)0.07 && v <= (sampled)0.92 - (sampled)4.2 / b) break;
        const sampled height = v * ((sampled)2.83 + (sampled)5.1 / b) * deviation / (a / (margin * margin) + b);
        if (!(log(height) > at_mode - sample_log_factorial(k) - sample_log_factorial(n - k) + (k - mode) * log_odds)) break;
    }
    return k;
}

// The logarithm of the inverse of a count's chance, less a constant.
OUTLINE sampled sample_rarity(sampled k, sampled good, sampled bad, sampled n) {
    return sample_log_factorial(k) + sample_log_factorial(good - k) + sample_log_factorial(n - k) + sample_log_factorial(bad - n + k);
}

OUTLINE sampled sample_hypergeometric(u64 key, u64 items, sampled n) {
    const sampled good = (u32)(items >> 32), bad = (u32)items, total = good + bad;
    const sampled least = n > bad ? n - bad : 0, most = n < good ? n : good;
    if (!(least < most)) return least;
    const sampled mean = n * good / total, variance = mean * bad / total * (total - n) / (total - 1);
    const sampled width = (sampled)1.7155277699214135 * sqrt(variance + 0.5f) + (sampled)0.8989161620588988;
    const sampled at_mode = sample_rarity(floor((n + 1) * (good + 1) / (total + 2)), good, bad, n);
    sampled k = 0;
    for (u32 attempt = 0; attempt < $MOST_ATTEMPTS; attempt++) {
        TAKE_WORDS(key, attempt);
        const sampled u = sample_open_unit(first);
        k = floor(mean + 0.5f + width * (sample_unit(second) - 0.5f) / u);
        if (k < least || k > most) continue;
        if (!(2 * log(u) > at_mode - sample_rarity(k, good, bad, n))) break;
    }
    return k;
}

// In the tangent of half the angle, nothing cancels at any concentration.
OUTLINE sampled sample_vonmises(u64 key, sampled kappa) {
    const sampled least = 0.5f + 0.5f / (sqrt(1 + 4 * kappa * kappa) + 2 * kappa), spread = sqrt(least / (least + 2 * kappa));
    sampled tangent = 0;
    for (u32 attempt = 0; attempt < $MOST_ATTEMPTS; attempt++) {
        TAKE_WORDS(key, attempt);
        tangent = spread * tan((sampled)3.141592653589793 * (sample_unit(first) - 0.5f));
        const sampled y = least + 2 * kappa * (tangent * tangent / (1 + tangent * tangent));
        if (!(sample_open_unit(second) > y * exp(1 - y))) break;
    }
    return 2 * atan(tangent);
}

OUTLINE sampled sample_zipf(u64 key, sampled exponent) {
    const sampled excess = exponent - 1, log_two = (sampled)0.6931471805599453;
    const sampled reach = expm1(-63 * log_two * excess), at_one = expm1(-log_two * excess);
    sampled k = 0;
    for (u32 attempt = 0; attempt < $MOST_ATTEMPTS; attempt++) {
        TAKE_WORDS(key, attempt);
        k = floor(exp(-log1p(sample_unit(first) * reach) / excess));
        if (!(sample_unit(second) * k * expm1(-excess * log1p(1 / k)) < at_one)) break;
    }
    return k;
}

#undef TAKE_WORDS
