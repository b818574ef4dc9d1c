// Reading response bodies as they arrive.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A broken connection just ends the chunks: callers judge by what they have read. */
export async function* chunks(stream) {
  const reader = stream.getReader();
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    yield value;
  }
}

export async function* lines(response) {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of chunks(response.body)) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop();
    yield* parts.filter(Boolean);
  }
}

export async function through(transform, bytes) {
  return new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(transform)).arrayBuffer());
}

export const gzip = (bytes) => through(new CompressionStream("gzip"), bytes);

export const hintsOf = (response) => JSON.parse(response.headers.get("x-page-hints") ?? "{}");

/** Lets the server count the page's own reads apart from anyone else's. */
export const OWN_REQUEST = { "x-page-request": "1" };
