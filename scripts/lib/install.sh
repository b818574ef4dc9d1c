# shellcheck shell=bash
# Installs what the scripts need, and only what is missing.

install_missing() {
  if is_macos; then install_with_homebrew; else install_with_apt; fi
  has_node || fail "Node.js 18.18 or later, with npm, must come first on PATH."
  install_rust
  install_node_modules
}

# With the version first, the sort is unchanged only if `found` is as new.
is_at_least() {
  local version=$1 found=$2
  [ -n "$found" ] && [ "$(printf '%s\n' "$version" "$found" | sort -V | head -n 1)" = "$version" ]
}

node_is_at_least() { has node && is_at_least "v$1" "$(node --version)"; }

has_node() { has npm && node_is_at_least 18.18; }

has_python() { python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

has_browser() {
  local name
  for name in "${GPT_TOOLS_BROWSER:-chrome}" google-chrome{,-stable} chromium{,-browser} microsoft-edge brave{,-browser}; do
    if has "$name"; then return; fi
  done
  for name in "Google Chrome" Chromium "Microsoft Edge" "Brave Browser"; do
    if [ -d "/Applications/$name.app" ]; then return; fi
  done
  return 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
  has apt-get || fail "Install these Debian packages' equivalents, then run this again: $*"
  step as_root apt-get update -qq
  step as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

brew_install() {
  if ! has brew; then
    step download https://raw.githubusercontent.com/Homebrew/install/HEAD/install.sh "${scratch:?}/homebrew.sh"
    step bash "$scratch/homebrew.sh"
  fi
  step brew install "$@"
  # The system's own, older programs may come earlier on PATH.
  PATH=$(brew --prefix)/bin:$PATH
}

download() { curl --proto '=https' --fail --silent --show-error --location --output "$2" "$1"; }

install_with_apt() {
  local missing=()
  has cc || missing+=(build-essential)
  has curl || missing+=(curl ca-certificates)
  has git || missing+=(git)
  has_node || missing+=(nodejs npm)
  has_browser || missing+=(chromium chromium-sandbox fonts-dejavu-core)
  has Xvfb || missing+=(xvfb)
  has openbox || missing+=(openbox)
  has xdotool || missing+=(xdotool)
  has ps || missing+=(procps)
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

install_with_homebrew() {
  PATH=$PATH:/opt/homebrew/bin:/usr/local/bin
  has_node || brew_install node
  has_browser || brew_install --cask google-chrome
  # Homebrew's installer brings the compiler too, so this is rarely left to do.
  if ! xcode-select --print-path >/dev/null 2>&1; then
    xcode-select --install
    fail "Finish installing Apple's command line tools, then run this again."
  fi
}

has_rust() {
  local needed
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  has cargo && is_at_least "$needed" "$(rustc --version 2>/dev/null | cut -d ' ' -f 2)"
}

# Leaves the shell's start-up files and an existing default toolchain as they are.
install_rust() {
  if has_rust; then return; fi
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  if has_rust; then return; fi
  if has rustup; then
    step rustup toolchain install stable --profile minimal --no-self-update
  else
    step download https://sh.rustup.rs "$scratch/rustup.sh"
    step sh "$scratch/rustup.sh" -y --no-modify-path --profile minimal
  fi
  export RUSTUP_TOOLCHAIN=stable
}

install_rust_linters() {
  cargo fmt --version >/dev/null 2>&1 || step rustup component add rustfmt
  cargo clippy --version >/dev/null 2>&1 || step rustup component add clippy
}

install_node_modules() {
  if cmp -s package-lock.json node_modules/.installed-from; then return; fi
  step npm ci
  cp package-lock.json node_modules/.installed-from
}

install_python_client() {
  local venv=$CARGO_TARGET_DIR/python requirements=tests/clients/requirements.txt
  if [ -x "$venv/bin/python" ] && cmp -s "$requirements" "$venv/installed-from"; then return; fi
  if ! has_python; then
    if is_macos; then brew_install python; else apt_install python3 python3-venv; fi
    has_python || fail "Python 3.11 or later, with venv, must come first on PATH."
  fi
  step python3 -m venv --clear "$venv"
  step "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$requirements"
  cp "$requirements" "$venv/installed-from"
}
