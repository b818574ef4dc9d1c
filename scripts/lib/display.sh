# shellcheck shell=bash
# On Linux the browser runs headed in a display of the script's own, so that it never covers the desktop.

start_display() {
  if is_macos; then return; fi
  start_until_ready x_server_is_ready Xvfb -displayfd 3 -screen 0 1440x1000x24 -nolisten tcp -noreset \
    3>"${scratch:?}/display"
  DISPLAY=:$(cat "$scratch/display")
  export DISPLAY XDG_SESSION_TYPE=x11
  unset WAYLAND_DISPLAY
  # Without a window manager nothing can be minimised.
  start_until_ready window_manager_is_ready openbox --sm-disable
}

x_server_is_ready() { read -r _ <"$scratch/display"; }

window_manager_is_ready() { xdotool get_num_desktops >/dev/null 2>&1; }

start_until_ready() {
  local is_ready=$1 log=$scratch/$2.log deadline=$((SECONDS + 60)) pid
  shift
  "$@" >"$log" 2>&1 &
  pid=$!
  background_pids="$pid $background_pids"
  until "$is_ready"; do
    if ! kill -0 "$pid" 2>/dev/null || [ "$SECONDS" -gt "$deadline" ]; then fail "$1 did not start: $(cat "$log")"; fi
    sleep 0.05
  done
}
