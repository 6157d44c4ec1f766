// Fused multiply-adds in independent chains. They start from memory and end there, so that none can be left out.
KERNEL void multiply_adds(GLOBAL T* sums, u64 steps, T factor, T term) {
    GLOBAL Chain* sum = (GLOBAL Chain*)sums + GLOBAL_ID;
    Chain chains[CHAINS];
    _Pragma("unroll") for (int i = 0; i < CHAINS; i++) chains[i] = *sum + (T)i;
    DONT_UNROLL for (u32 step = 0; step < (u32)steps; step++) {
        _Pragma("unroll") for (int i = 0; i < REPEATS * CHAINS; i++) {
            chains[i % CHAINS] = fma(chains[i % CHAINS], (Chain)factor, (Chain)term);
        }
    }
    _Pragma("unroll") for (int i = 1; i < CHAINS; i++) chains[0] += chains[i];
    *sum = chains[0] / (T)CHAINS;
}
