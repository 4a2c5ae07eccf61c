# shellcheck shell=bash
# Sourced by the other scripts. Moves to the project's root, and gives them `need_*` functions
# that install what is missing. Written for bash 3.2, which macOS ships.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

oldest_postgres=15

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "error: $*"
    exit 1
}

have() {
    command -v "$1" >/dev/null 2>&1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        say "There is no sudo here. Run this as root: $*"
        return 1
    fi
}

# install_packages WHAT APT_PACKAGES DNF_PACKAGES BREW_PACKAGES
# shellcheck disable=SC2086 # Each list of packages is split into words on purpose.
install_packages() {
    local what=$1 apt=$2 dnf=$3 brew=$4
    if have apt-get; then
        say "Installing $what, which needs root: apt-get install $apt"
        # One unreachable source fails the update, though the others may have all we need.
        as_root apt-get update -qq || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $apt
    elif have dnf; then
        say "Installing $what, which needs root: dnf install $dnf"
        as_root dnf install -y $dnf
    elif have brew; then
        say "Installing $what: brew install $brew"
        brew install $brew
    else
        die "found no apt, dnf or brew. Install $what yourself, then run this again."
    fi >&2 || die "could not install $what. Install it yourself, then run this again."
}

need_rust() {
    have cargo || PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
    have cargo || die "found no cargo. Install Rust from https://rustup.rs, then run this again."
    if [ "$(uname)" = Darwin ]; then
        # macOS has a `cc` even when it has no compiler.
        xcode-select -p >/dev/null 2>&1 ||
            die "found no C compiler. Run 'xcode-select --install', then run this again."
    elif ! have cc; then
        install_packages "a C compiler" "gcc libc6-dev" gcc gcc
    fi
}

need_rust_linters() {
    if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
        have rustup || die "found no rustfmt or clippy. Install them the way you installed Rust."
        say "Installing Rust's linters: rustup component add rustfmt clippy"
        rustup component add rustfmt clippy
    fi
}

# The same places as src/db/cluster/programs.rs, one a line.
postgres_folders() {
    if [ -n "${BLINDPAIR_PG_BIN:-}" ]; then
        printf '%s\n' "$BLINDPAIR_PG_BIN"
        return
    fi
    printf '%s\n' "$PATH" | tr : '\n'
    pg_config --bindir 2>/dev/null || true
    printf '%s\n' /usr/lib/postgresql/*/bin /usr/pgsql-*/bin \
        {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin | sort -r
}

find_postgres() {
    local folder version
    while IFS= read -r folder; do
        [[ -x $folder/initdb && -x $folder/postgres ]] || continue
        version=$("$folder/postgres" --version | awk '{ print int($3) }') || continue
        if [ "${version:-0}" -ge "$oldest_postgres" ]; then
            # A folder on PATH may have links to only some of the programs.
            # shellcheck disable=SC2034 # For the script that sourced this file.
            pg_bin=$(dirname "$(readlink -f "$folder/postgres" 2>/dev/null || echo "$folder/postgres")")
            return 0
        fi
    done <<<"$(postgres_folders)"
    return 1
}

# Sets `pg_bin` to the folder of Postgres's programs.
need_postgres() {
    find_postgres && return
    [ -z "${BLINDPAIR_PG_BIN:-}" ] ||
        die "BLINDPAIR_PG_BIN is $BLINDPAIR_PG_BIN, which does not hold Postgres" \
            "$oldest_postgres or newer. Correct it, or unset it."
    install_packages "Postgres" postgresql postgresql-server postgresql@17
    find_postgres ||
        die "this system's Postgres is older than $oldest_postgres. Install a newer one from" \
            "https://www.postgresql.org/download/, then run this again."
}

need_node_modules() {
    if ! have node || ! have npm; then
        install_packages "Node.js" "nodejs npm" "nodejs npm" node
    fi
    if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
        say "Installing the JavaScript tools: npm ci"
        npm ci --include=dev --no-audit --no-fund
    fi
}

need_shellcheck() {
    have shellcheck || install_packages ShellCheck shellcheck ShellCheck shellcheck
}

need_browser() {
    if ! have chromedriver || ! have_chromium; then
        install_packages "Chromium and its driver" "chromium chromium-driver" \
            "chromium chromedriver" "--cask chromium chromedriver"
    fi
    need_cjk_fonts
}

need_latex() {
    if ! have pdflatex || ! have pdftotext || ! kpsewhich booktabs.sty lmodern.sty c70gbsn.fd >/dev/null; then
        install_packages LaTeX \
            "texlive-latex-recommended lmodern latex-cjk-chinese latex-cjk-chinese-arphic-gbsn00lp poppler-utils" \
            "texlive-collection-latexrecommended texlive-cjk texlive-arphic poppler-utils" "texlive poppler"
    fi
    need_cjk_fonts
}

need_cjk_fonts() {
    # Without these fonts Chinese, Japanese and Korean text is drawn as boxes. macOS has its own.
    if [ "$(uname)" != Darwin ] && [ -z "$(fc-list :lang=ja 2>/dev/null)" ]; then
        install_packages "CJK fonts" "fontconfig fonts-noto-cjk" \
            "fontconfig google-noto-sans-cjk-fonts" "--cask font-noto-sans-cjk"
    fi
}

have_chromium() {
    have chromium || have chromium-browser || have google-chrome ||
        [ -d /Applications/Chromium.app ] || [ -d "/Applications/Google Chrome.app" ]
}

need_firefox() {
    have firefox || have firefox-esr || [ -d /Applications/Firefox.app ] ||
        install_packages Firefox firefox-esr firefox "--cask firefox"
    # Debian has no package of its driver.
    local tools=${CARGO_TARGET_DIR:-$PWD/target}/tools
    PATH=$PATH:$tools/bin
    if ! have geckodriver; then
        say "Building Firefox's driver: cargo install geckodriver"
        cargo install --quiet --locked --debug --root "$tools" geckodriver
    fi
}

need_pgbouncer() {
    PATH=$PATH:/usr/sbin
    have pgbouncer || install_packages PgBouncer pgbouncer pgbouncer pgbouncer
}

need_nginx() {
    # Debian keeps it off an ordinary user's PATH.
    PATH=$PATH:/usr/sbin
    have nginx || install_packages nginx nginx-light nginx nginx
    have openssl || install_packages OpenSSL openssl openssl openssl
}

need_curl() {
    have curl || install_packages curl curl curl curl
}

# Sets `scratch` to a folder that goes when the script ends, as does a server from `start_server`.
need_scratch() {
    scratch=$(mktemp -d /tmp/blindpair-scratch.XXXXXX)
    # As root, Postgres runs as another user.
    chmod 755 "$scratch"
    server=
    trap 'stop_server; rm -rf "$scratch"' EXIT
}

# start_server PROGRAM serve|demo. Sets `url`, and keeps what it prints in $scratch/printed and $scratch/log.
start_server() {
    : >"$scratch/printed"
    "$@" --listen 127.0.0.1:0 >"$scratch/printed" 2>"$scratch/log" &
    server=$!
    until url=$(sed -n 's/^blindpair is running at //p' "$scratch/printed") && [ -n "$url" ]; do
        kill -0 "$server" 2>/dev/null || die "the server did not start: $(cat "$scratch/log")"
        sleep 0.2
    done
}

stop_server() {
    [ -n "$server" ] || return 0
    kill "$server" 2>/dev/null || true
    wait "$server" || true
    server=
}

# visit PATH [CURL_OPTION...]. Asks that server, as one browser, and fails on an error's status.
visit() {
    curl --fail --silent --show-error --noproxy '*' --cookie "$scratch/cookies" --cookie-jar "$scratch/cookies" \
        "${@:2}" "$url$1"
}
