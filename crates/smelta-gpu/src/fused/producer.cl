// An element of a primitive's input, in two steps, so that the loads of several can be in flight together.
#define PRODUCER_BUFFERS $buffers
#define PRODUCER_ARGUMENTS $arguments
#define PRODUCER_BATCH $batch

// A struct may not be empty.
typedef struct { $fields u8 end; } Operands;

INLINE Operands fetch_operands(index_t item, PRODUCER_BUFFERS const Producer p) {
$fetch
    const Operands operands = {$names 0};
    return operands;
}

// The primitive may take the element for another type of its size.
INLINE Input produce(const Operands operands, const Producer p) {
$compute
    const union { $type value; Input input; } result = {$result};
    return result.input;
}
