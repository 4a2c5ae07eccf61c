//! The shape of a judge's answer, and reading one.

use serde_json::{Map, Value, json};

use crate::corpus::Criterion;
use crate::studies::{Answer, Answers, Choice, Definition, Kind, Question, ScreenChoice, Side};

/// The questions for an item with this many criteria.
pub fn asked(definition: &Definition, criteria: usize) -> Vec<&Question> {
    definition.questions.iter().filter(|q| q.kind != Kind::Checklist || criteria > 0).collect()
}

/// A key of the verdict, with what it takes in words and as a schema.
pub struct Key {
    pub name: String,
    pub takes: String,
    schema: Value,
}

pub fn keys(asked: &[&Question], criteria: usize) -> impl Iterator<Item = Key> {
    let words = |words: &[&str]| json!({"type": "string", "enum": words});
    let numbers = |from: i64, to: i64| json!({"type": "integer", "enum": Vec::from_iter(from..=to)});
    asked.iter().flat_map(move |question| {
        let (takes, schema) = match question.kind {
            Kind::Preference { ties: true, .. } => {
                (r#""first" or "second" for that reply, or "tie""#.into(), words(&["first", "second", "tie"]))
            }
            Kind::Preference { .. } => {
                (r#""first" or "second" for that reply; there is no tie"#.into(), words(&["first", "second"]))
            }
            Kind::Scale { min, max, .. } => {
                (format!("a whole number from {min} to {max}"), numbers(min.into(), max.into()))
            }
            Kind::YesNo => (r#""yes" or "no""#.into(), words(&["yes", "no"])),
            Kind::Checklist => (
                "a list of the numbers of the criteria that the reply meets, or [] for none".into(),
                json!({"type": "array", "items": numbers(1, criteria as i64)}),
            ),
            Kind::Text => ("a short text".into(), json!({"type": "string"})),
        };
        let strength = match question.kind {
            Kind::Preference { strength: Some(levels), ties } => Some(Key {
                name: format!("{}.strength", question.id),
                takes: format!(
                    "by how much, from 1 (slightly) to {levels} (much){}",
                    if ties { "; 1 for a tie" } else { "" }
                ),
                schema: numbers(1, levels.into()),
            }),
            _ => None,
        };
        [Key { name: question.id.clone(), takes, schema }].into_iter().chain(strength)
    })
}

/// The request's `response_format`. Reasoning comes first even on a server that sorts the keys.
pub fn format(asked: &[&Question], criteria: usize) -> Value {
    // Strict mode needs every key to be required, and no other to be allowed.
    let object = |properties: Map<String, Value>| {
        let required: Vec<&String> = properties.keys().collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let verdict = object(keys(asked, criteria).map(|key| (key.name, key.schema)).collect());
    let schema = object(Map::from_iter([("reasoning".into(), json!({"type": "string"})), ("verdict".into(), verdict)]));
    json!({"type": "json_schema", "json_schema": {"name": "verdict", "strict": true, "schema": schema}})
}

/// All of the answers, or `None` if any is missing or is not one that its question takes.
pub fn read(text: &str, asked: &[&Question], shown_first: Side, checklist: &[Criterion]) -> Option<Answers> {
    let verdict = find_verdict(text)?;
    let mut answers = Answers::new();
    for question in asked {
        let given = &verdict[&question.id];
        let blank = given.is_null() || given.as_str().is_some_and(|text| text.trim().is_empty());
        if !blank {
            let strength = &verdict[format!("{}.strength", question.id)];
            answers.insert(question.id.clone(), read_one(question, given, strength, shown_first, checklist)?);
        } else if question.required {
            return None;
        }
    }
    answers.values().any(|answer| !matches!(answer, Answer::Text(_))).then_some(answers)
}

/// Prose or a code fence may surround the object. Two that differ are no answer: one may be quoted from a reply.
fn find_verdict(mut text: &str) -> Option<Value> {
    let mut found = None;
    while let Some(start) = text.find('{') {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        let object = values.next().and_then(Result::ok);
        text = text.get(start + if object.is_some() { values.byte_offset() } else { 1 }..)?;
        if let Some(verdict) = object.and_then(|mut object| object.remove("verdict"))
            && *found.get_or_insert_with(|| verdict.clone()) != verdict
        {
            return None;
        }
    }
    found
}

fn read_one(
    question: &Question,
    given: &Value,
    strength: &Value,
    first: Side,
    checklist: &[Criterion],
) -> Option<Answer> {
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let answer = match question.kind {
        Kind::Preference { strength: levels, .. } => {
            let choice = given.as_str()?.parse::<ScreenChoice>().ok()?.unblind(first);
            let has_strength = levels.is_some() && choice != Choice::Tie && !strength.is_null();
            question.read(choice.as_str(), &if has_strength { cell(strength) } else { String::new() }, checklist)
        }
        Kind::Checklist => {
            let id = |n: &Value| Some(checklist.get(cell(n).parse::<usize>().ok()?.checked_sub(1)?)?.id.as_str());
            let met: Vec<&str> = given.as_array()?.iter().map(id).collect::<Option<_>>()?;
            question.read(&if met.is_empty() { "none".into() } else { met.join(";") }, "", checklist)
        }
        Kind::Text => question.read(&given.as_str()?.replace('\0', "\u{fffd}"), "", checklist),
        Kind::Scale { .. } | Kind::YesNo => question.read(&cell(given), "", checklist),
    };
    answer.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_answer_is_read() {
        let entry = "id = \"q\"\nkind = \"preference\"\nprompt = \"?\"\nties = false\nstrength = 5";
        let question: Question = toml::from_str(entry).unwrap();
        let first = r#"{"reasoning": "é {", "verdict": {"q": "First", "q.strength": 2}}"#;
        let second = r#"{"verdict": {"q": "second"}}"#;
        for (text, expected) in [
            (first.to_owned(), Some(Answer::Preference(Choice::B, Some(2)))),
            (format!("Well {{é}}:\n```json\n{second}\n```"), Some(Answer::Preference(Choice::A, None))),
            (format!("The reply says {second}, but: {first}"), None),
            (first.replace("First", "tie"), None),
            (first.replace("First", "a"), None),
            (first.replace('2', "6"), None),
            (first.replace("}}", ""), None),
            (r#"{"verdict": {}}"#.into(), None),
            (r#"{"verdict": [1]}"#.into(), None),
            ("first".into(), None),
        ] {
            let answers = read(&text, &[&question], Side::B, &[]);
            assert_eq!(answers.map(|answers| answers["q"].clone()), expected, "{text}");
        }
    }
}
