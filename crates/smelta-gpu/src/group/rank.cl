// One pass of a radix sort: where each of a group's keys goes if they are put in the order of an 8-bit digit, stably.
// Each team of 32 work-items holds consecutive keys, one for each lane and then the next, and has its own counters.

#define $name_TEAMS ((GROUP_SIZE + 31) / 32)
// A work-item looks after this many consecutive digits, from $name_DIGITS * LOCAL_ID on.
#define $name_DIGITS ((255 + GROUP_SIZE) / GROUP_SIZE)

typedef struct {
    u32 next[$name_TEAMS][256];
#if !$has_votes
    u32 lanes[$name_TEAMS][256];
#endif
    u32 totals[GROUP_SIZE];
} $name_scratch;

// Which of the group's keys is a work-item's nth.
INLINE u32 $name_position(u32 nth) {
    const u32 first_id = LOCAL_ID & ~31u, lanes = GROUP_SIZE % 32 == 0 ? 32u : min(32u, GROUP_SIZE - first_id);
    return first_id * $items + nth * lanes + LOCAL_ID % 32;
}

// The first step. A barrier must follow.
INLINE void $name_clear(IN_LOCAL $name_scratch* scratch) {
    UNROLL for (u32 first = 0; first < $name_TEAMS * 256; first += GROUP_SIZE) {
        const u32 at = first + LOCAL_ID;
        if (at < $name_TEAMS * 256) {
            scratch->next[at / 256][at % 256] = 0;
#if !$has_votes
            scratch->lanes[at / 256][at % 256] = 0;
#endif
        }
    }
}

// The second: how many keys have each of the digits that this work-item looks after.
INLINE void $name_count(const u32* digits, u32* counts, IN_LOCAL $name_scratch* scratch) {
    UNROLL for (u32 i = 0; i < $items; i++) atomic_add(&scratch->next[LOCAL_ID / 32][digits[i]], 1u);
    BARRIER();
    UNROLL for (u32 i = 0; i < $name_DIGITS; i++) {
        const u32 digit = $name_DIGITS * LOCAL_ID + i;
        counts[i] = 0;
        UNROLL for (u32 team = 0; team < $name_TEAMS; team++) counts[i] += digit < 256 ? scratch->next[team][digit] : 0;
    }
}

// The third: where the keys with each of those digits start.
INLINE void $name_start(const u32* counts, u32* starts, IN_LOCAL $name_scratch* scratch) {
    u32 count = 0;
    UNROLL for (u32 i = 0; i < $name_DIGITS; i++) count += counts[i];
    u32 start = $name_scan(count, LOCAL_ID, scratch->totals) - count;
    UNROLL for (u32 i = 0; i < $name_DIGITS; i++) {
        const u32 digit = $name_DIGITS * LOCAL_ID + i;
        starts[i] = start;
        UNROLL for (u32 team = 0; team < $name_TEAMS; team++) {
            if (digit < 256) {
                const u32 in_team = scratch->next[team][digit];
                scratch->next[team][digit] = start;
                start += in_team;
            }
        }
    }
    BARRIER();
}

#if $has_votes
// The lanes of this warp whose digit is the same.
INLINE u32 $name_peers(u32 digit) {
    u32 peers, alike[8];
    UNROLL for (u32 bit = 0; bit < 8; bit++) {
        asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                     "  vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                     : "=r"(alike[bit]) : "r"(digit), "r"(1u << bit));
    }
    peers = alike[0] & alike[1];
    UNROLL for (u32 bit = 2; bit < 8; bit += 2) {
#if TARGET_SM >= 50
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(peers) : "r"(alike[bit]), "r"(alike[bit + 1]));
#else
        peers &= alike[bit] & alike[bit + 1];
#endif
    }
    return peers;
}
#endif

// The last, for each of a work-item's keys in turn: its place.
INLINE u32 $name_place(u32 digit, IN_LOCAL $name_scratch* scratch) {
    const u32 team = LOCAL_ID / 32, lane = 1u << LOCAL_ID % 32;
#if $has_votes
    const u32 peers = $name_peers(digit);
#else
    atomic_or(&scratch->lanes[team][digit], lane);
    SUB_GROUP_BARRIER();
    const u32 peers = scratch->lanes[team][digit];
#endif
    const u32 place = scratch->next[team][digit] + popcount(peers & (lane - 1));
    SUB_GROUP_BARRIER();
    if (peers <= (lane | (lane - 1))) {
        scratch->next[team][digit] = place + 1;
#if !$has_votes
        scratch->lanes[team][digit] = 0;
#endif
    }
    SUB_GROUP_BARRIER();
    return place;
}

