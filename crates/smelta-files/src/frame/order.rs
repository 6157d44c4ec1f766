//! Where new categories go among ordered ones.

use smelta_boost::model::Category;

use crate::columns::codes::Codes;
use crate::columns::key::Key;

/// Each one's position, if they are numbers, dates or intervals, and ascend.
fn positions(list: &[Category]) -> Option<Vec<f64>> {
    let positions: Option<Vec<_>> = list.iter().map(|category| Key::of(&category.text).position()).collect();
    positions.filter(|positions| positions.is_sorted())
}

/// The `earlier` categories in their order, with the new ones of a `later` list where that puts them. If a new one
/// could lie on either side of an earlier one, it is the error.
pub(super) fn merged<'a>(earlier: &Codes, later: &'a [Category]) -> Result<Vec<Category>, &'a Category> {
    let codes: Vec<_> = later.iter().map(|category| earlier.find_value(category).map(|code| code as usize)).collect();
    let by_value = positions(&earlier.categories).zip(positions(later));
    // Each new one, after the number of earlier ones that lie below it.
    let (mut new, mut below) = (Vec::new(), 0);
    let mut known = codes.iter().flatten().peekable();
    for (nth, category) in later.iter().enumerate() {
        if codes[nth].is_some() {
            below = known.next().map_or(below, |code| code + 1);
            continue;
        }
        let above = known.peek().map_or(earlier.categories.len(), |&&code| code);
        new.push(match &by_value {
            _ if below == above => (below, category),
            Some((old, own)) => (old.partition_point(|&position| position <= own[nth]), category),
            None => return Err(category),
        });
    }
    let old = earlier.categories.iter().enumerate().map(|(code, category)| ((code, true), category));
    let mut all: Vec<_> = new.into_iter().map(|(below, category)| ((below, false), category)).chain(old).collect();
    all.sort_by_key(|&(place, _)| place);
    Ok(all.into_iter().map(|(_, category)| category.clone()).collect())
}
