//! Times as platforms and spreadsheets write them.

use std::cmp::Ordering;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, TimeDelta};

/// In the languages whose worksheets are known, as a date spells them.
const MONTHS: [&str; 12] = [
    "january jan januar janvier enero janeiro gennaio januari gener xaneiro ianuarie ocak января січня",
    "february feb februar février febrero fevereiro febbraio februari febrer febreiro februarie şubat февраля лютого",
    "march märz mars marzo março maart març martie mart марта березня",
    "april apr avril abril aprile aprilie nisan апреля квітня",
    "may mai mayo maio maggio mei maig maj mayıs мая травня",
    "june jun juni juin junio junho giugno juny xuño iunie haziran июня червня",
    "july jul juli juillet julio julho luglio juliol xullo iulie temmuz июля липня",
    "august aug août agosto augustus agost augusti ağustos августа серпня",
    "september sep septembre septiembre setembro settembre setembre septembrie eylül сентября вересня",
    "october oct oktober octobre octubre outubro ottobre octombrie ekim октября жовтня",
    "november nov novembre noviembre novembro noiembrie kasım ноября листопада",
    "december dec dezember décembre diciembre dezembro dicembre desembre decembro decembrie aralık декабря грудня",
];
const MORNING: [&str; 3] = ["am", "öö", "오전"];
const AFTERNOON: [&str; 3] = ["pm", "ös", "오후"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    Zoned(DateTime<FixedOffset>),
    /// It is read in the deadline's zone.
    Local(NaiveDateTime),
}

/// A moment with an offset, as TOML or Ruby writes it.
pub fn parse_zoned_time(text: &str) -> Option<DateTime<FixedOffset>> {
    let text = text.trim().replace(" UTC", " Z").replacen(['T', 't'], " ", 1);
    let formats = ["%Y-%m-%d %H:%M:%S%.f %#z", "%Y-%m-%d %H:%M %#z"];
    formats.iter().find_map(|format| DateTime::parse_from_str(&text, format).ok())
}

impl Moment {
    /// `None` for a date such as 03/04/2030, which is another day in another country.
    pub fn parse(text: &str) -> Option<Self> {
        let formats = ["%Y-%m-%d-%H-%M-%S", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M"];
        let local =
            || formats.iter().find_map(|format| NaiveDateTime::parse_from_str(text.trim(), format).ok());
        parse_zoned_time(text)
            .map(Self::Zoned)
            .or_else(|| local().or_else(|| in_words(text)).map(Self::Local))
    }

    pub fn since(self, due: DateTime<FixedOffset>) -> TimeDelta {
        match self {
            Self::Zoned(time) => time - due,
            Self::Local(time) => time - due.naive_local(),
        }
    }

    /// A local time is taken to be in the zone of `due`.
    pub fn in_zone_of(self, due: DateTime<FixedOffset>) -> DateTime<FixedOffset> {
        due + self.since(due)
    }

    /// Since 1970. A local time is taken as UTC, as a zip's is.
    pub fn milliseconds(self) -> i64 {
        self.since(DateTime::UNIX_EPOCH.fixed_offset()).num_milliseconds()
    }

    /// On its own clock, to the minute.
    pub fn to_minute(self) -> String {
        let local = match self {
            Self::Zoned(time) => time.naive_local(),
            Self::Local(time) => time,
        };
        local.format("%Y-%m-%d %H:%M").to_string()
    }
}

impl PartialOrd for Moment {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Zoned(own), Self::Zoned(theirs)) => own.partial_cmp(theirs),
            (Self::Local(own), Self::Local(theirs)) => own.partial_cmp(theirs),
            _ => None,
        }
    }
}

fn numbers(text: &str) -> Option<Vec<u32>> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .map(|run| run.parse().ok())
        .collect()
}

/// A date, and then a time: `Monday, 4 March 2030, 1:00 PM` or `2030年3月4日 13:00`.
fn in_words(text: &str) -> Option<NaiveDateTime> {
    let text = text.to_lowercase();
    let is_of_time = |c: char| c.is_ascii_digit() || c == ':';
    let (colon, _) =
        text.match_indices(':').find(|&(at, _)| text[..at].ends_with(|c: char| c.is_ascii_digit()))?;
    let date = text[..colon].trim_end_matches(is_of_time);
    let after = text[colon..].trim_start_matches(is_of_time);
    let (hour, minute, second) = match numbers(&text[date.len()..text.len() - after.len()])?[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let hour = match after.replace(['.', ' ', '\u{202f}', '\u{a0}'], "").as_str() {
        "" => hour,
        half if MORNING.contains(&half) => hour % 12,
        half if AFTERNOON.contains(&half) => hour % 12 + 12,
        _ => return None,
    };
    let is_named = |names: &&str| {
        date.split(|c: char| !c.is_alphabetic()).any(|word| names.split(' ').any(|name| name == word))
    };
    let named = MONTHS.iter().position(is_named).map(|index| index as u32 + 1);
    let (year, month, day) = match (named, &numbers(date)?[..]) {
        (Some(month), &[day, year @ 1000..=9999] | &[year @ 1000..=9999, day]) => (year, month, day),
        (None, &[year @ 1000..=9999, month, day]) => (year, month, day),
        (None, &[day, month, year @ 1000..=9999]) if date.contains('월') => (year, month, day),
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?.and_hms_opt(hour, minute, second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_platforms_time_is_compared_in_the_right_zone() {
        let due = parse_zoned_time("2030-03-04T13:04:00-05:00").unwrap();
        for submitted in [
            "2030-03-04 10:05:00.123456 -08:00",
            "2030-03-04 18:05:00.5 Z",
            "2030-03-04 18:05:00 UTC",
            "2030-03-04-13-05-00",
            "2030-03-04 13:05",
            "2030/3/4 1:05:00 pm",
            "Monday, 4 March 2030, 1:05 PM",
            "Monday, March 4, 2030 1:05:00 PM",
            "Montag, 4. März 2030, 13:05",
            "segunda-feira, 4 de março de 2030 às 13:05",
            "mardi 4 mars 2030, 13:05",
            "понедельник, 4 марта 2030, 13:05",
            "2030年 03月 4日(月曜日) 13:05",
            "월요일, 4 3월 2030, 1:05 오후",
        ] {
            assert_eq!(
                Moment::parse(submitted).map(|time| time.since(due).num_seconds()),
                Some(60),
                "{submitted}"
            );
        }
        assert_eq!(Moment::parse("4 March 2030, 12:05 AM").unwrap().to_minute(), "2030-03-04 00:05");
    }

    #[test]
    fn a_time_that_could_be_read_in_two_ways_is_not_read() {
        for text in
            ["03/04/2030 13:05", "2030-03-04", "4 March 2030, 1:05 μμ", "2030-03-04 13:05 EST", "-", ""]
        {
            assert_eq!(Moment::parse(text), None, "{text}");
        }
        assert_eq!(parse_zoned_time("2030-01-31T23:59:00"), None);
    }

    #[test]
    fn no_text_makes_the_parser_panic() {
        let pieces = ["2030", "4", ":", " ", "İ", "March", "pm", "99999999999", "-", "월"];
        let mut rng = parlab_reference::Rng::new(3);
        for _ in 0..20_000 {
            let text: String = (0..rng.below(10)).map(|_| pieces[rng.below(pieces.len())]).collect();
            assert!(Moment::parse(&text).is_none_or(|_| text.contains([':', '-'])), "{text}");
        }
    }
}
