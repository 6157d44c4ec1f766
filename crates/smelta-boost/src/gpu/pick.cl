// A group picks one child's best candidate: of equal gains, the first feature's. The host reads only these records.

typedef struct { u64 features, categorical, longest; } Parameters;
// The categories follow it, `longest` words in all.
typedef struct { Candidate candidate; u64 rows; } Record;

KERNEL void pick(GLOBAL u32* records, GLOBAL const Candidate* candidates, GLOBAL const u32* lists, GLOBAL const Task* tasks,
                 GLOBAL const Habit* habits, Parameters p) {
    LOCAL f64 gains[GROUP_SIZE];
    LOCAL u32 features[GROUP_SIZE];
    candidates += GROUP_ID * p.features;
    f64 gain = 0;
    u32 best = 0;
    for (u32 feature = LOCAL_ID; feature < p.features; feature += GROUP_SIZE)
        if (candidates[feature].gain > gain) gain = candidates[feature].gain, best = feature;
    gains[LOCAL_ID] = gain;
    features[LOCAL_ID] = best;
    for (u32 distance = GROUP_SIZE / 2; distance > 0; distance /= 2) {
        BARRIER();
        const u32 other = LOCAL_ID + distance;
        if (LOCAL_ID < distance && (gains[other] > gain || (gains[other] == gain && features[other] < best))) {
            gains[LOCAL_ID] = gain = gains[other];
            features[LOCAL_ID] = best = features[other];
        }
    }
    if (LOCAL_ID == 0) {
        GLOBAL Record* record = (GLOBAL Record*)(records + GROUP_ID * (sizeof(Record) / 4 + p.longest));
        record->candidate = candidates[best];
        record->rows = tasks[GROUP_ID / 2].counts[GROUP_ID % 2];
        if (gain > 0 && habits[best].method >= ONE_CATEGORY) {
            lists += (GROUP_ID * p.categorical + habits[best].ordinal) * 2 * p.longest;
            for (u32 nth = 0; nth < candidates[best].threshold; nth++) ((GLOBAL u32*)(record + 1))[nth] = lists[nth];
        }
    }
}
