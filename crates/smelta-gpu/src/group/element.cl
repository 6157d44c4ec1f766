// What a sort moves: a key's order, perhaps tagged with the key's origin. Tags break ties, which makes any sort stable.
#if $is_tagged && $bits > 32
typedef struct { u64 order; u32 origin, unused; } $name_t;
INLINE $name_t $name(u64 order, u32 origin) { $name_t element = {order, origin, 0}; return element; }
INLINE u64 $name_order($name_t element) { return element.order; }
INLINE u32 $name_origin($name_t element) { return element.origin; }
INLINE bool $name_before($name_t a, $name_t b) {
    return (a.order < b.order) | ((a.order == b.order) & (a.origin < b.origin));
}
#else
typedef $Element $name_t;
#define $name_TAG_BITS ($is_tagged ? 4 * sizeof($Element) : 0)
INLINE u32 $name_origin($name_t element) { return (u32)(element & ((($Element)1 << $name_TAG_BITS) - 1)); }
INLINE $name_t $name($Order order, u32 origin) { return ($Element)order << $name_TAG_BITS | $name_origin(origin); }
INLINE $Order $name_order($name_t element) { return ($Order)(element >> $name_TAG_BITS); }
INLINE bool $name_before($name_t a, $name_t b) { return a < b; }
#endif

// Nothing comes after it.
INLINE $name_t $name_padding() { return $name(($Order)-1, (u32)-1); }

