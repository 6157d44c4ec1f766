// Maps a key's bits to an unsigned number that rises in the order of the sort. -0 ties with +0, and all NaNs tie.
typedef $Bits $name_bits;
typedef $Order $name_t;
#define $name_SIGN (($Order)1 << ($bits - 1))
#define $name_LAST (($Order)-1 >> (8 * sizeof($Order) - $bits))

INLINE bool $name_is_nan($Bits key) {
#if $is_float && $bits == 32
    return as_float(key) != as_float(key);
#else
    return $is_float && (key & ~$name_SIGN) > $infinity;
#endif
}

INLINE $Order $name($Bits key) {
    $Order order = key;
#if $is_float
    order = order & $name_SIGN ? (0 - order) & $name_LAST : order | $name_SIGN;
    if ($name_is_nan(key)) order = $name_LAST;
#elif $is_signed
    order ^= $name_SIGN;
#endif
    return $descending ? order ^ $name_LAST : order;
}

// A key of that order.
INLINE $Bits $name_key($Order order) {
    if ($descending) order ^= $name_LAST;
    if ($is_float && !(order & $name_SIGN)) return ($Bits)(0 - order);
    return ($Bits)($is_float || $is_signed ? order ^ $name_SIGN : order);
}

// No key comes after it.
INLINE $Bits $name_last_key() {
    return $is_float && $descending ? ($Bits)($name_SIGN | $infinity) : $name_key($name_LAST);
}

