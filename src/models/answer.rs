//! The shape of a judge's answer, and reading one.

use serde_json::{Map, Value, json};

use super::completion::without_thinking;
use crate::study::kinds::form::Screen;
use crate::study::kinds::judge::{self, VerdictKey};
use crate::study::{Answers, Criterion, Definition, Question, Side};

/// The questions for an item with this many criteria.
pub fn asked(definition: &Definition, criteria: usize) -> Vec<&Question> {
    definition.questions.iter().filter(|q| !q.kind.name().needs_checklist() || criteria > 0).collect()
}

pub fn keys(asked: &[&Question], criteria: usize) -> impl Iterator<Item = VerdictKey> {
    asked.iter().flat_map(move |question| judge::keys(question, criteria))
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
    let verdict = find_verdict(text)?.remove("verdict")?;
    let mut answers = Answers::new();
    for question in asked {
        let given = &verdict[&question.id];
        let blank = given.is_null() || given.as_str().is_some_and(|text| text.trim().is_empty());
        if !blank {
            let strength = &verdict[format!("{}.strength", question.id)];
            answers.insert(
                question.id.clone(),
                judge::read(question, given, strength, Screen { shown_first, checklist })?,
            );
        } else if question.required {
            return None;
        }
    }
    answers.values().any(|answer| answer.words().is_none()).then_some(answers)
}

/// The reasoning in a judge's whole answer. Of one that has none in its place, such as a refusal, it is all of the text.
pub fn reasoning(raw: &str) -> String {
    let object = find_verdict(without_thinking(raw)).unwrap_or_default();
    object.get("reasoning").and_then(Value::as_str).unwrap_or(raw).trim().to_owned()
}

/// The object that has the verdict. Prose or a code fence may surround it. Two verdicts that differ are no answer: one
/// may be quoted from a reply.
fn find_verdict(mut text: &str) -> Option<Map<String, Value>> {
    let mut found: Option<Map<String, Value>> = None;
    while let Some(start) = text.find('{') {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        let object = values.next().and_then(Result::ok);
        text = text.get(start + if object.is_some() { values.byte_offset() } else { 1 }..)?;
        if let Some(object) = object.filter(|object| object.contains_key("verdict"))
            && found.get_or_insert_with(|| object.clone())["verdict"] != object["verdict"]
        {
            return None;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::{Answer, Choice};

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
