//! A page's forms, read as a browser reads them.

use reqwest::Method;
use scraper::{ElementRef, Html, Selector};

use crate::support::Page;

/// What someone types or chooses, by the name of the field.
pub type Typed<'a> = &'a [(&'a str, &'a str)];

/// What pressing one button of one form sends.
#[derive(Clone)]
pub struct Submission {
    pub form_id: String,
    pub method: Method,
    pub action: String,
    /// The button's `name=value`, or nothing if it has no name.
    pub button: String,
    /// With the button's own field last.
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// `None` for a box that is not ticked, which a browser does not send.
    pub value: Option<String>,
    /// An input's `type`, such as `number` or `file`. A file's value is its content.
    input_type: Option<String>,
}

impl Field {
    pub fn is_file(&self) -> bool {
        self.input_type.as_deref() == Some("file")
    }

    pub fn holds_a_number(&self) -> bool {
        self.input_type.as_deref() == Some("number")
            || self.value.as_ref().is_some_and(|value| value.parse::<f64>().is_ok())
    }
}

/// A submission for each submit button on the page.
pub fn submissions(page: &Page, typed: Typed<'_>) -> Vec<Submission> {
    let html = Html::parse_document(&page.body);
    let mut submissions = Vec::new();
    for form in select(html.root_element(), "form") {
        let form_id = form.attr("id").unwrap_or_default();
        let mut buttons = select(form, "button:not([type=button], [form])");
        buttons.extend(select(html.root_element(), &format!("button[form='{form_id}']")));
        let mut controls = select(form, "[name]:not(button)");
        controls.extend(select(html.root_element(), &format!("input[form='{form_id}']")));
        for button in buttons {
            let mut submission = Submission {
                form_id: form_id.to_owned(),
                method: button
                    .attr("formmethod")
                    .or(form.attr("method"))
                    .unwrap_or("get")
                    .to_uppercase()
                    .parse()
                    .unwrap(),
                action: button.attr("formaction").or(form.attr("action")).unwrap_or(&page.path).to_owned(),
                button: String::new(),
                fields: filled_fields(controls.clone(), typed),
            };
            if let Some(name) = button.attr("name") {
                let value = button.attr("value").unwrap_or_default();
                submission.button = format!("{name}={value}");
                submission.fields.push(Field { name: name.into(), value: Some(value.into()), input_type: None });
            }
            submissions.push(submission);
        }
    }
    submissions
}

fn filled_fields(controls: Vec<ElementRef<'_>>, typed: Typed<'_>) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for control in controls {
        let name = control.attr("name").unwrap();
        let is_radio = control.attr("type") == Some("radio");
        match fields.iter_mut().find(|field| is_radio && field.name == name) {
            // Radio buttons are one field. Its value is the first one's, unless another is checked.
            Some(group) if control.attr("checked").is_some() => group.value = value_of(control),
            Some(_) => {}
            None => {
                let input_type = control.attr("type").map(String::from);
                fields.push(Field { name: name.into(), value: value_of(control), input_type });
            }
        }
    }
    for &(name, value) in typed {
        if let Some(field) = fields.iter_mut().find(|field| field.name == name) {
            field.value = Some(value.into());
        }
    }
    fields
}

fn value_of(control: ElementRef<'_>) -> Option<String> {
    match control.value().name() {
        "textarea" => Some(control.text().collect()),
        "select" => {
            let chosen = select(control, "[selected]").into_iter().chain(select(control, "option")).next()?;
            chosen.attr("value").map(String::from)
        }
        _ if control.attr("type") == Some("checkbox") && control.attr("checked").is_none() => None,
        _ => Some(control.attr("value").unwrap_or_default().into()),
    }
}

fn select<'a>(within: ElementRef<'a>, selector: &str) -> Vec<ElementRef<'a>> {
    within.select(&Selector::parse(selector).unwrap()).collect()
}
