//! Whether two views have an element in common.

use crate::Layout;

/// Whether some position is reached by both layouts.
pub fn overlap(first: &Layout, second: &Layout) -> bool {
    if first.size() == 0 || second.size() == 0 {
        return false;
    }
    // Steps up from the lowest position of one, and down from the highest of the other, must meet.
    let moving = first.axes().chain(second.axes()).filter(|&(extent, stride)| extent > 1 && stride != 0);
    let mut steps: Vec<_> = moving.map(|(extent, stride)| (stride.abs(), extent as isize - 1)).collect();
    steps.sort_unstable_by(|one, other| other.cmp(one));
    steps.dedup_by(|later, earlier| {
        let is_alike = later.0 == earlier.0;
        earlier.1 += if is_alike { later.1 } else { 0 };
        is_alike
    });
    can_cover(second.span().1 - first.span().0, &steps)
}

/// Whether some steps add up to `distance`. Each is a length, and how often it may be taken. The longest come first.
fn can_cover(distance: isize, steps: &[(isize, isize)]) -> bool {
    let Some((&(length, most), shorter)) = steps.split_first() else { return distance == 0 };
    let unit = shorter.iter().fold(length, |unit, &(length, _)| greatest_common_divisor(unit, length));
    let reach: isize = shorter.iter().map(|(length, most)| length * most).sum();
    let mut counts = ((distance - reach + length - 1) / length).max(0)..=most.min(distance.div_euclid(length));
    distance % unit == 0 && counts.any(|count| can_cover(distance - count * length, shorter))
}

/// Of two numbers that aren't negative.
pub fn greatest_common_divisor(a: isize, b: isize) -> isize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(layout: &Layout) -> Vec<isize> {
        layout.axes().fold(vec![layout.offset], |starts, (extent, stride)| {
            starts.iter().flat_map(|start| (0..extent as isize).map(move |i| start + i * stride)).collect()
        })
    }

    #[test]
    fn it_agrees_with_a_comparison_of_every_position() {
        let slices = [(0, 6, 1), (5, 3, -2), (0, 3, 2), (1, 2, 3), (2, 1, 1), (3, 3, 1), (0, 0, 1)];
        let mut views = Vec::new();
        for (shape, rows, columns) in [[6, 10], [10, 6]]
            .into_iter()
            .flat_map(|shape| slices.map(|rows| slices.map(|each| (shape, rows, each))))
            .flatten()
        {
            let mut view = Layout::contiguous(&shape);
            view.narrow(0, rows.0, rows.1, rows.2);
            view.narrow(1, columns.0, columns.1, columns.2);
            views.push((positions(&view), view));
        }
        for (reached, first) in &views {
            for (others, second) in &views {
                let expected = reached.iter().any(|position| others.contains(position));
                assert_eq!(overlap(first, second), expected, "{first:?} and {second:?}");
            }
        }
    }
}
