//! Forwarded headers and the sub-path, with the test standing in for the proxy.

use reqwest::Method;

use super::Server;
use crate::support::{App, Client, PASSWORD};

#[tokio::test]
async fn forwarded_headers_are_believed_from_a_configured_proxy_alone() {
    let app = App::start().await;
    app.run("user add root --role admin --password-stdin");
    for (proxies, believed) in [("", false), ("10.0.0.0/8,::2", false), ("10.0.0.1,127.0.0.0/8", true)] {
        let server = Server::start(&app.database_url, &[("BLINDPAIR_TRUSTED_PROXIES", proxies)]);
        let client = Client::new(&server.url);
        let forwarded = |method, path| {
            let request = client.request(method, path).header("x-forwarded-proto", "https");
            request.header("x-forwarded-host", "client.invalid, rate.invalid").header("x-request-id", "from-proxy")
        };
        let document = client.send(forwarded(Method::GET, "/api/v1/openapi.json")).await;
        let address = if believed { "https://rate.invalid" } else { &server.url };
        assert_eq!(crate::api::json(&document)["servers"][0]["url"], format!("{address}/api/v1"));
        assert_eq!(document.headers["x-request-id"] == "from-proxy", believed);

        let login = || forwarded(Method::POST, "/login").form(&[("username", "root"), ("password", PASSWORD)]);
        let cookie = &client.send(login()).await.expect(303).headers["set-cookie"];
        assert_eq!(cookie.to_str().unwrap().contains("; Secure"), believed);
        client.send(login().header("origin", "https://rate.invalid")).await.expect(if believed { 303 } else { 403 });
    }
}

#[tokio::test]
async fn under_a_sub_path_no_page_leads_out_of_it_and_text_is_unaltered() {
    let app = super::lived_in().await;
    let server = Server::start(&app.database_url, &[("BLINDPAIR_PUBLIC_URL", "http://rate.invalid/lab/rate/")]);
    for (name, fewest_pages, item) in [("root", 20, "preview"), ("r2", 5, "rate")] {
        let client = Client::new(&server.url);
        let login = client.get("/lab/rate").await;
        client.submit(&login, "next", &[("username", name), ("password", PASSWORD)]).await.expect(200);
        let (mut waiting, mut seen) = (vec!["/lab/rate/".to_owned()], std::collections::HashSet::new());
        while let Some(address) = waiting.pop() {
            if !seen.insert(address.split('?').next().unwrap().to_owned()) {
                continue;
            }
            let page = client.get(&address).await;
            assert!(
                page.status == 200 && page.path.starts_with("/lab/rate/"),
                "{address} led to {} at {}",
                page.status,
                page.path
            );
            if !page.body.starts_with("<!doctype") || page.headers.contains_key("content-disposition") {
                continue;
            }
            // Every attribute, so that one which the layer does not know of is caught.
            let html = scraper::Html::parse_document(&page.body);
            let elements = html.root_element().descendent_elements();
            for (attribute, value) in elements.flat_map(|element| element.value().attrs()) {
                let leads_out = value.starts_with('/') && !value.starts_with("/lab/rate/") || value.contains("url=/");
                assert!(attribute == "value" || !leads_out, "{address}: {attribute}={value}");
                if value.starts_with('/') && ["href", "src"].contains(&attribute) {
                    waiting.push(value.split('#').next().unwrap().to_owned());
                }
            }
        }
        assert!(seen.len() >= fewest_pages, "{seen:?}");
        assert!(client.received().contains("Path=/lab/rate;") && !client.received().contains("Path=/;"));
        let item = client.get(&format!("/lab/rate/studies/pilot/{item}")).await;
        assert!(item.texts("main").concat().contains(super::AWKWARD));
    }
    Client::new(&server.url).get("/healthz").await.expect(200);
}
