// Convolution by overlap-save. A line is a block of a complex row or, if IS_PAIRED, two neighbouring blocks of a real one.
// It is transformed, multiplied by the filter's spectrum, and transformed back. Its first `taps − 1` points have wrapped around.
typedef struct {
    u64 offset, length, spectra_offset, spectra_pitch, taps;
    u64 first, count, per_row, lines, step;
} Parameters;

KERNEL void overlap_save(GLOBAL const Sample* samples, GLOBAL const T* spectra, GLOBAL const T* twiddles, GLOBAL Sample* results,
                         const Parameters p) {
    LOCAL T memory[LINES * PITCH];
    const u32 line = ITEM / TEAM, step = p.step, wrapped = p.taps - 1;
    const Index wanted = (Index)GROUP_ID * LINES + line, nth = min(wanted, (Index)p.lines - 1), length = p.length;
    const Index row = nth / (Index)p.per_row, made = nth % (Index)p.per_row * (step << IS_PAIRED);
    samples += p.offset + row * p.length;
    spectra += p.spectra_offset + row * p.spectra_pitch;

    // A place before the row wraps around to one past it.
    const Index start = (Index)p.first + made - wrapped;
    T points[LENGTH / TEAM];
    FOR_EACH_OF_LINE(i) {
        const Index early = start + i, late = early + step;
#if IS_PAIRED
        points[turn] = number(early < length ? samples[early] : 0, late < length ? samples[late] : 0);
#else
        points[turn] = early < length ? samples[early] : of_real(0);
#endif
    }
    FOR_EACH_OF_LINE(i) POINT(line, i) = points[turn];
    UNROLL for (u32 pass = 0; pass < 2; pass++) {
        // An inverse transform is a forward one between conjugations.
        if (pass == 1) FOR_EACH_OF_LINE(i) POINT(line, i) = conjugate(times(POINT(line, i), spectra[i]));
        BARRIER();
        STAGES
    }

    if (wanted != nth) return;
    results += row * p.count + made;
    const u32 room = min((Index)p.count - made, (Index)(2 * LENGTH));
    FOR_EACH_OF_LINE(i) {
        if (i < wrapped) continue;
        const T z = conjugate(POINT(line, i));
        const u32 place = i - wrapped;
#if IS_PAIRED
        if (place < room) results[place] = z.re;
        if (place + step < room) results[place + step] = z.im;
#else
        if (place < room) results[place] = z;
#endif
    }
}
