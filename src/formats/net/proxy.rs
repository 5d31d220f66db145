//! The proxy that the system asks for, by the variables that curl reads, or else by Windows' settings.

use anyhow::Result;
use ureq::Proxy;

use crate::support::bad_input;

/// No proxy could reach these.
const THIS_MACHINE: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// The name and value of the variable in lower case, or else of that in upper case.
fn variable(lower_case: &str) -> Option<(String, String)> {
    let read = |name: String| Some((name.clone(), std::env::var(name).ok().filter(|value| !value.is_empty())?));
    read(lower_case.to_owned()).or_else(|| read(lower_case.to_uppercase()))
}

/// For URLs of a scheme, which is `http` or `https`.
pub fn proxy_for(scheme: &str) -> Result<Option<Proxy>> {
    let Some((name, address)) = variable(&format!("{scheme}_proxy")).or_else(|| variable("all_proxy")) else {
        let is_for_other_scheme = variable("http_proxy").or_else(|| variable("https_proxy")).is_some();
        return Ok(Proxy::try_from_env().filter(|_| !is_for_other_scheme));
    };
    // The address may hold a password, so it is not shown.
    let refusal = |_| bad_input!("{name} names no http, https or socks proxy; correct it, or unset it");
    let named = Proxy::new(&address).map_err(refusal)?;
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    proxy = proxy.resolve_target(named.resolve_target());
    if let Some(user) = named.username() {
        proxy = proxy.username(user).password(named.password().unwrap_or_default());
    }
    let (_, exceptions) = variable("no_proxy").unwrap_or_default();
    for host in exceptions.split(',').map(str::trim).filter(|host| !host.is_empty()).chain(THIS_MACHINE) {
        // A name stands for its subdomains too.
        let domain = host.trim_start_matches('.');
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    proxy.build().map(Some).map_err(refusal)
}
