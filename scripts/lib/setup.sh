# shellcheck shell=bash
# What every script starts with: the checkout as its folder, and the shared steps. Written for bash 3.2.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
mkdir -p "${CARGO_TARGET_DIR:=target}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR

scratch=$(mktemp -d)
background_pids=""

clean_up() {
  local pid
  for pid in $background_pids; do
    kill "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

has() { command -v "$1" >/dev/null; }

is_macos() { [ "$(uname)" = Darwin ]; }

fail() {
  echo "$*" >&2
  exit 1
}

step() {
  echo "==> $*" >&2
  "$@"
}

# shellcheck source=scripts/lib/install.sh
. scripts/lib/install.sh
# shellcheck source=scripts/lib/display.sh
. scripts/lib/display.sh

# Leaves the binary, the stand-ins and a display ready for use.
prepare() {
  install_missing
  step npm run --silent build:standin
  step cargo build --workspace --bins --examples --locked
  start_display
}
