// The account's sockets. Only the last of three carries anything.

import { config } from "../config.js";

export class AccountSocket {
  listeners = new Map();

  async open() {
    const sockets = [1, 2, 3].map(() => new WebSocket(`ws://${location.host}${config.socketPath}`));
    this.socket = sockets.at(-1);
    this.socket.addEventListener("message", ({ data }) => {
      for (const { reply, ...message } of JSON.parse(data)) {
        const listener = this.listeners.get((reply ?? message).topic_id);
        for (const { payload } of reply?.catchups ?? [message]) listener?.hear(payload);
        if (reply) listener.confirm();
      }
    });
    await new Promise((resolve) => this.socket.addEventListener("open", resolve));
  }

  subscribe(topic, hear) {
    return new Promise((confirm) => {
      this.listeners.set(topic, { hear, confirm });
      this.socket.send(JSON.stringify([{ id: this.listeners.size, command: { type: "subscribe", topic_id: topic } }]));
    });
  }

  /** Gives each line of a handed-off turn once, and resolves at its end. */
  followTurn(topic, hearLine) {
    const seen = new Set();
    return new Promise((resolve) => {
      this.subscribe(topic, ({ payload }) => {
        if (payload.type === "done") resolve();
        if (payload.type !== "stream-item" || seen.has(payload.stream_item_id)) return;
        seen.add(payload.stream_item_id);
        payload.encoded_item.split("\n").forEach(hearLine);
      });
    });
  }
}
