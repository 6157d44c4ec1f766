// The mask is packed into words of 32 elements, whatever rows those are in. A run of true elements ends with its row or
// its word. The nth run of a word is the node 32 * word + nth, so nodes are in row-major order. A node's parent is never
// a later one, so each tree's root is its first run, in whatever order the trees were joined.
typedef uint2 Word;
#define bits x
#define starts y

// The first runs of all the words lie together, and so on. Most words have few, so the parents in use stay in the cache.
#define PARENT(node) (parents + (((node) & 31) * (Index)p.words + ((node) >> 5)))

// The node of a true element.
INLINE Index node_at(Word word, Index at) { return (at & ~(Index)31) + popcount(word.starts << (31 - (u32)(at & 31))) - 1; }

#ifdef __CUDACC_RTC__
#define SWAP_IF atomicCAS
#define LOWER atomicMin
#elif IS_WIDE
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define SWAP_IF atom_cmpxchg
#define LOWER atom_min
#else
#define SWAP_IF atomic_cmpxchg
#define LOWER atomic_min
#endif

// Reads a parent that others may be changing. OpenCL 1.2 promises that only of an atomic operation.
#if SHUFFLE_PTX
#define PEEK(parent) (*(volatile GLOBAL Index*)(parent))
#else
#define PEEK(parent) LOWER(parent, ~(Index)0)
#endif

typedef struct { u64 words; } Forest;

// Each node on the way to the root is pointed at its grandparent.
INLINE Index root_of(GLOBAL Index* parents, const Forest p, Index node) {
    Index parent = PEEK(PARENT(node));
    while (parent != node) {
        const Index grandparent = PEEK(PARENT(parent));
        if (grandparent == parent) return parent;
        LOWER(PARENT(node), grandparent);
        node = parent;
        parent = grandparent;
    }
    return node;
}
