// A parameter that holds the bits of the device's widest float.
#if HAS_FLOAT64
#define REAL(bits) as_double(bits)
#else
#define REAL(bits) as_float((u32)(bits))
#endif
