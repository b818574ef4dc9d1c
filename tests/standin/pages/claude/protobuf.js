// Just enough protobuf and Connect framing for the merged app.

import { chunks, through } from "../streams.js";

function varint(value) {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

function join(parts) {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** Keys are field numbers. Values are strings, flags, numbers, messages, or lists of them. A BigInt is sent even as 0. */
export function encode(message) {
  const field = (number, value) => {
    if (value === undefined) return [];
    if (typeof value === "bigint") return [varint(number * 8), varint(Number(value))];
    if (["boolean", "number"].includes(typeof value)) return value ? [varint(number * 8), varint(Number(value))] : [];
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : encode(value);
    return [varint(number * 8 + 2), varint(bytes.length), bytes];
  };
  return join(
    Object.entries(message).flatMap(([number, value]) => [value].flat().flatMap((one) => field(number, one))),
  );
}

export function frame(bytes) {
  const head = new Uint8Array(5);
  new DataView(head.buffer).setUint32(1, bytes.length);
  return join([head, bytes]);
}

export class Fields {
  values = {};

  constructor(bytes) {
    let at = 0;
    const readVarint = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * readVarint());
    const take = (length) => bytes.subarray(at, (at += length));
    while (at < bytes.length) {
      const key = readVarint();
      const read = { 0: readVarint, 1: () => take(8), 2: () => take(readVarint()) }[key & 7];
      (this.values[key >> 3] ??= []).push(read());
    }
  }

  number(field) {
    return this.values[field]?.at(-1) ?? 0;
  }

  text(field) {
    return new TextDecoder().decode(this.values[field]?.at(-1));
  }

  children(field) {
    return (this.values[field] ?? []).map((bytes) => new Fields(bytes));
  }

  child(field) {
    return this.children(field).at(-1);
  }
}

/** The messages of a Connect stream, without its trailer. */
export async function* messages(response) {
  let buffer = new Uint8Array();
  for await (const chunk of chunks(response.body)) {
    buffer = join([buffer, chunk]);
    while (buffer.length >= 5) {
      const end = 5 + new DataView(buffer.buffer, buffer.byteOffset).getUint32(1);
      if (buffer.length < end) break;
      const [flag, payload] = [buffer[0], buffer.subarray(5, end)];
      buffer = buffer.subarray(end);
      if (flag !== 2) yield new Fields(flag ? await through(new DecompressionStream("gzip"), payload) : payload);
    }
  }
}
