//! Who handed the work in and when, from Gradescope's `submission_metadata.json`.

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::files;
use serde_json::Value;

use crate::course_file::Course;
use crate::lateness::{self, Lateness, Receipt};
use crate::moment::parse_zoned_time;

/// The lateness of the submission that the file at `path` describes.
pub fn lateness(path: &Path, course: &Course) -> Result<Lateness> {
    let bytes = files::read(path, files::MAX_DATA_BYTES).unwrap_or_default();
    let metadata: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if course.due.is_some() && metadata["created_at"].as_str().and_then(parse_zoned_time).is_none() {
        return Err(Error::machine(format!("{} does not say when this was handed in", path.display())));
    }
    Ok(of_group(&metadata, course))
}

/// Gradescope gives one score to a whole group. It takes the least penalty that any member would get, since nobody
/// may lose the extension that they were granted.
fn of_group(metadata: &Value, course: &Course) -> Lateness {
    let due = |holder: &Value| holder["assignment"]["due_date"].as_str().and_then(parse_zoned_time);
    let of_member = |user: &Value| {
        let text = |key: &str| match &user[key] {
            Value::Number(number) => Some(number.to_string()),
            value => value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned),
        };
        let lower_case = text("email").map(|email| email.to_lowercase());
        let mut ids: Vec<_> = [text("sid"), text("email"), lower_case].into_iter().flatten().collect();
        if ids.is_empty() {
            ids.extend(text("name"));
        }
        let receipt = Receipt {
            ids: &ids.iter().map(String::as_str).collect::<Vec<_>>(),
            submitted: metadata["created_at"].as_str(),
            marked_late: false,
            // Every user has a date, which is an extension only if it is later than the assignment's.
            extension: due(user).filter(|&own| due(metadata).is_none_or(|usual| own > usual)),
        };
        lateness::of_receipt(&receipt, course)
    };
    let members = metadata["users"].as_array().into_iter().flatten().map(of_member);
    let least = members.min_by(|a, b| {
        a.penalty_percent.total_cmp(&b.penalty_percent).then(a.late_seconds.cmp(&b.late_seconds))
    });
    least.unwrap_or_else(|| of_member(&Value::Null))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const COURSE: &str = r#"
        format = 1
        due = 2030-01-31T23:00:00-08:00
        late = { percent_per_day = 10 }
        students.42 = { due = 2030-02-02T23:00:00-08:00 }
        students."ill@example.test" = { on_time = true }
        students.Namesake = { on_time = true }
    "#;

    /// The penalty three days after the course's deadline, where the assignment's own is in February on `day`.
    fn penalty(day: u32, users: Value) -> f64 {
        let metadata = json!({ "created_at": "2030-02-03T12:00:00.000000-08:00", "assignment": due(day), "users": users });
        of_group(&metadata, &toml::from_str(COURSE).unwrap()).penalty_percent
    }

    fn due(day: u32) -> Value {
        json!({ "due_date": format!("2030-02-{day:02}T23:00:00.000000-08:00") })
    }

    #[test]
    fn a_users_own_date_counts_only_if_it_is_later_than_the_assignments() {
        assert_eq!(penalty(1, json!([{ "email": "a@example.test", "assignment": due(5) }])), 0.0);
        assert_eq!(penalty(1, json!([{ "email": "a@example.test", "assignment": due(2) }])), 10.0);
        assert_eq!(penalty(9, json!([{ "email": "a@example.test", "assignment": due(9) }])), 30.0);
        assert_eq!(penalty(1, json!([])), 30.0);
    }

    #[test]
    fn a_group_gets_the_least_penalty_of_its_members_who_are_known_by_any_id() {
        let with = |partner: Value| penalty(1, json!([{ "sid": "7", "email": "a@example.test" }, partner]));
        assert_eq!(with(json!({ "sid": "42", "email": "b@example.test" })), 10.0);
        assert_eq!(with(json!({ "sid": 42 })), 10.0);
        assert_eq!(with(json!({ "sid": "8", "email": "Ill@example.test" })), 0.0);
        assert_eq!(with(json!({ "sid": "8", "assignment": due(5) })), 0.0);
        assert_eq!(with(json!({ "id": 42, "email": "b@example.test", "name": "Namesake" })), 30.0);
    }
}
