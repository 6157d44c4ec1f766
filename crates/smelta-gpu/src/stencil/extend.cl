    {
        // Fills the slabs of a layer that lie past the ends of one axis.
        const Signed origin = $origin, length = $extent;
        const u32 below = min(max(-origin, (Signed)0), (Signed)$slabs);
        const u32 outside = below + min(max(origin + $slabs - length, (Signed)0), (Signed)$slabs);
        for (u32 item = LOCAL_ID; item < outside * $cells; item += GROUP_SIZE) {
            const u32 nth = item / $cells, rest = item % $cells, slab = nth < below ? nth : $slabs - 1 - (nth - below);
            IN_LOCAL $type* const line = $layer + $position;
#if $is_constant
            line[slab * $stride] = $constant;
#else
            // A source beyond the layer is for a cell that no result needs.
            const Index source = source_$boundary(origin + (Signed)slab, length) - origin;
            if (source < $slabs) line[slab * $stride] = line[source * $stride];
#endif
        }
        // Compilers for CPUs copy the rest of the kernel at each barrier under a condition.
        if (!IS_GPU || outside) BARRIER();
    }
