//! Markdown to HTML that can hold no script, no markup of the author's and no remote image.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

pub fn to_html(markdown: &str) -> String {
    let mut kept_links = Vec::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, link_type, .. }) => {
            let kept = link_type == pulldown_cmark::LinkType::Email || is_allowed(dest_url);
            kept_links.push(kept);
            kept.then_some(event)
        }
        Event::End(TagEnd::Link) => kept_links.pop().unwrap_or(false).then_some(event),
        // The page has its own first-level heading.
        Event::Start(Tag::Heading { level: HeadingLevel::H1, id, classes, attrs }) => {
            Some(Event::Start(Tag::Heading { level: HeadingLevel::H2, id, classes, attrs }))
        }
        Event::End(TagEnd::Heading(HeadingLevel::H1)) => Some(Event::End(TagEnd::Heading(HeadingLevel::H2))),
        other => Some(other),
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

/// One of our own messages, in which backticks mark code and nothing else is markup.
pub fn message_html(message: &str) -> String {
    let parts = message.split('`').enumerate();
    let events = parts.map(|(n, part)| if n % 2 == 1 { Event::Code(part.into()) } else { Event::Text(part.into()) });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

fn is_allowed(url: &str) -> bool {
    url.split_once(':')
        .is_some_and(|(scheme, _)| ["https", "http", "mailto", "tel"].iter().any(|s| s.eq_ignore_ascii_case(scheme)))
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn markup_stays_text() {
        assert_eq!(to_html("A `b` Vec<String>"), "<p>A <code>b</code> Vec&lt;String&gt;</p>\n");
        assert_eq!(to_html("<script>x</script>"), "<p>&lt;script&gt;x&lt;/script&gt;</p>\n");
    }

    #[test]
    fn only_safe_links_survive_and_no_image_is_fetched() {
        assert_eq!(to_html("[x](javascript:alert(1))"), "<p>x</p>\n");
        assert_eq!(to_html("![cat](https://example.org/c.png)"), "<p>cat</p>\n");
        assert_eq!(to_html("[x](tel:116123)"), "<p><a href=\"tel:116123\">x</a></p>\n");
    }
}
