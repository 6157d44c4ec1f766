//! Finding a model's columns in a frame: by name if it has all that the model uses, and otherwise by position.

use smelta_core::{Result, bail};

use super::Reader;
use crate::Notes;
use crate::columns::known::Known;
use crate::columns::names::stored;

impl Reader {
    /// Each feature's name, and its place among a frame's columns unless it is absent.
    pub fn places(&self, names: &[String], notes: &mut Notes) -> Result<Vec<(String, Option<usize>)>> {
        let Some(known) = &self.known else { return Ok(names.iter().cloned().zip((0..).map(Some)).collect()) };
        let named = |(place, own): (Option<usize>, String)| (place.map_or(own, |place| names[place].clone()), place);
        Ok(find(known, names, notes)?.into_iter().zip(known.columns.names()).map(named).collect())
    }

    /// Whether a feature's column must be read. If not, it may hold anything.
    pub fn needs(&self, feature: usize) -> bool {
        self.known.as_ref().is_none_or(|known| {
            // To guess the coded ones, all must be seen.
            self.is_training || known.is_used(feature) || known.coded_features(&[]).is_none()
        })
    }
}

fn find(known: &Known, names: &[String], notes: &mut Notes) -> Result<Vec<Option<usize>>> {
    let (wanted, in_order): (Vec<_>, Vec<_>) = (known.columns.names().collect(), (0..names.len()).map(Some).collect());
    if names == wanted {
        return Ok(in_order);
    }
    let places = known.find_in(names);
    let has_any = places.iter().any(Option::is_some);
    let is_lacking = |&feature: &usize| places[feature].is_none() && (known.is_used(feature) || !has_any);
    let Some(absent) = (0..wanted.len()).find(is_lacking).map(|feature| &wanted[feature]) else {
        let is_numbered = || names.iter().enumerate().all(|(place, name)| *name == place.to_string());
        if names.len() == wanted.len() && places != in_order && is_numbered() {
            notes.warn(
                "the frame's columns 0, 1, ... are matched by name to training's, which were in another order".into(),
            );
        }
        return Ok(places);
    };
    if names.iter().filter(|name| stored(name) == stored(absent)).count() > 1 {
        bail!(InvalidArgument, "boost: the frame has two columns named '{absent}'");
    }
    if names.len() != wanted.len() {
        let (count, features) = (names.len(), wanted.len());
        bail!(Shape, "boost: the frame has {count} columns and none named '{absent}', and training had {features}");
    }
    if let Some(moved) = (0..wanted.len()).find(|&feature| places[feature].is_some_and(|place| place != feature)) {
        let moved = &wanted[moved];
        notes.warn(format!(
            "the frame has no column '{absent}', so it is read by position, although '{moved}' has moved"
        ));
    }
    Ok(in_order)
}
