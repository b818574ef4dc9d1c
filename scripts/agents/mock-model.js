// A model API on loopback. It keeps every request, and answers each with the events that `play` gives for it.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** `path` is where the agent posts a conversation. Every other request gets 404. */
export async function startMockModel(path, play) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || request.url.split("?")[0] !== path) return response.writeHead(404).end();
    const body = await json(request);
    requests.push(body);
    const events = play(body).map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}
