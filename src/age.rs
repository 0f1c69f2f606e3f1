//! Stores an `Instant` as its age, for `#[serde(with)]`, since it means nothing to another program.

use std::time::{Duration, Instant};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub fn serialize<S: Serializer>(at: &Instant, serializer: S) -> Result<S::Ok, S::Error> {
    at.elapsed().serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Instant, D::Error> {
    let (age, now) = (Duration::deserialize(deserializer)?, Instant::now());
    Ok(now.checked_sub(age).unwrap_or(now))
}

pub mod optional {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Aged(#[serde(with = "super")] Instant);

    pub fn serialize<S: Serializer>(
        at: &Option<Instant>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        at.map(Aged).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Instant>, D::Error> {
        Ok(Option::<Aged>::deserialize(deserializer)?.map(|aged| aged.0))
    }
}
