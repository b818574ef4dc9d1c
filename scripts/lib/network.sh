# shellcheck shell=bash
# Runs other people's programs where loopback is the only network.

with_only_loopback() {
  local isolated=(unshare --net)
  "${isolated[@]}" true 2>/dev/null || isolated+=(--map-root-user)
  "${isolated[@]}" sh -c 'ip link set lo up && exec "$@"' - "$@"
}

can_isolate() { with_only_loopback true 2>/dev/null; }
