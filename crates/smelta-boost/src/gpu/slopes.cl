// The gradients of objectives that take each row by itself, as `objective/pointwise.rs` has them.

typedef struct { u64 rows, classes; f64 shape; u64 has_weights, has_relative_weights; } Parameters;

KERNEL void slopes(GLOBAL Slope* results, GLOBAL const f64* scores, GLOBAL const f32* labels, GLOBAL const f32* weights,
                   GLOBAL const f32* relative_weights, GLOBAL const f64* class_weights, Parameters p) {
    const u64 row = GLOBAL_ID;
    if (row >= p.rows) return;
    const f64 label = labels[row], shape = p.shape;
    const f64 weight = p.has_weights ? weights[row] : 1.0f, relative = p.has_relative_weights ? relative_weights[row] : 1.0f;
#if IS_SOFTMAX
    f64 most = LOWEST, total = 0;
    for (u32 nth = 0; nth < p.classes; nth++) most = fmax(most, scores[nth * p.rows + row]);
    for (u32 nth = 0; nth < p.classes; nth++) total += exact_exp(scores[nth * p.rows + row] - most);
#endif
    for (u32 nth = 0; nth < p.classes; nth++) {
        const f64 score = scores[nth * p.rows + row], error = score - label;
#if IS_L2
        const f64 gradient = (f32)error, hessian = 1;
#elif IS_L1 || IS_MAPE
        const f64 gradient = sign_of(error), hessian = 1;
#elif IS_HUBER
        const f64 gradient = limited(error, -shape, shape), hessian = 1;
#elif IS_QUANTILE
        const f64 gradient = (f32)error >= 0 ? 1.0f - (f32)shape : -shape, hessian = 1;
#elif IS_FAIR
        const f64 reach = fabs(error) + shape, gradient = shape * error / reach, hessian = shape * shape / (reach * reach);
#elif IS_POISSON
        const f64 mean = exact_exp(score), gradient = mean - label, hessian = mean * shape;
#elif IS_GAMMA
        const f64 hessian = label * exact_exp(-score), gradient = 1.0 - hessian;
#elif IS_TWEEDIE
        const f64 first = exact_exp((1.0 - shape) * score), second = exact_exp((2.0 - shape) * score);
        const f64 gradient = -label * first + second, hessian = -label * (1.0 - shape) * first + (2.0 - shape) * second;
#elif IS_BINARY || IS_ONEVERSUSALL
        const bool is_positive = label == (p.classes == 1 ? 1 : nth);
        const f64 slope = is_positive ? shape : -shape, balance = class_weights[2 * nth + is_positive];
        const f64 response = -slope / (1.0 + exact_exp(slope * score));
        const f64 gradient = response * balance, hessian = fabs(response) * (shape - fabs(response)) * balance;
#elif IS_CROSSENTROPY
        const f64 power = exact_exp(score > -37.0 ? -score : score);
        const f64 gradient = score > -37.0 ? ((1.0 - label) - label * power) / (1.0 + power) : power - label;
        const f64 hessian = score > -37.0 ? power / ((1.0 + power) * (1.0 + power)) : power;
#elif IS_SOFTMAX
        const f64 share = exact_exp(score - most) / total;
        const f64 gradient = label == nth ? share - 1.0 : share, hessian = (f64)p.classes / (p.classes - 1) * share * (1.0 - share);
#endif
        results[nth * p.rows + row] = slope_of((f32)(gradient * relative), (f32)(hessian * weight));
    }
}
