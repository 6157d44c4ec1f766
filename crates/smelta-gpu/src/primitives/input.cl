// How a kernel reads its input, whose elements have the type `Input`: from a buffer, or through a producer.
//
// Its signature starts with INPUT_BUFFERS and ends with INPUT_PARAMETERS. It must SEEK once, to the position from which
// the others count. READ_EACH sets `target` to the element `first + nth` for each `i` below a constant `count`.
// A producer brings fused/common.cl with it, so the kernel must leave that file's names alone.
#ifdef PRODUCER_BUFFERS
#define IS_PRODUCED 1
#define INPUT_BUFFERS PRODUCER_BUFFERS
#define INPUT_PARAMETERS , const Producer producer
#define SEEK(position) const index_t input = (index_t)(position)
#define FETCH(first, nth) fetch_operands(input + (index_t)(first) + (index_t)(nth), PRODUCER_ARGUMENTS producer)
#define READ(nth) produce(FETCH(0, nth), producer)

// A compiler won't move a load above a branch or a call, so each batch is fetched before any of it is computed.
#define READ_EACH(count, target, first, nth)                             \
    UNROLL for (u32 done_ = 0; done_ < count; done_ += PRODUCER_BATCH) { \
        Operands fetched_[PRODUCER_BATCH];                               \
        UNROLL for (u32 k_ = 0; k_ < PRODUCER_BATCH; k_++) {             \
            const u32 i = done_ + k_;                                    \
            if (i < count) fetched_[k_] = FETCH(first, nth);             \
        }                                                                \
        UNROLL for (u32 k_ = 0; k_ < PRODUCER_BATCH; k_++) {             \
            const u32 i = done_ + k_;                                    \
            if (i < count) target = produce(fetched_[k_], producer);     \
        }                                                                \
    }
#else
#define IS_PRODUCED 0
#define INPUT_BUFFERS GLOBAL const Input* input,
#define INPUT_PARAMETERS
#define SEEK(position) ADVANCE(input, position)
#define READ(nth) input[nth]
#define READ_EACH(count, target, first, nth) UNROLL for (u32 i = 0; i < count; i++) target = (input + (first))[nth];
#endif

