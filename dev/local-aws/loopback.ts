import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  /** Anything but a string is sent as JSON. */
  body: unknown;
}

export interface LoopbackServer {
  url: string;
  stop(): Promise<void>;
}

export async function serveOnLoopback(
  answer: (request: IncomingMessage, body: string) => Answer | Promise<Answer>,
): Promise<LoopbackServer> {
  const server = createServer((request, response) => {
    text(request)
      .then((body) => answer(request, body))
      .then(({ status = 200, headers, body }) => {
        // The SDK sets its clock by this, and Node's own header would ignore a test's fake time.
        const date = new Date().toUTCString();
        response.writeHead(status, { "content-type": "application/json", date, ...headers });
        return response.end(typeof body === "string" ? body : JSON.stringify(body));
      })
      .catch((error: unknown) => response.writeHead(500).end(String(error)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  if (address === null || typeof address === "string") throw new Error("the stand-in has no port");

  return {
    url: `http://127.0.0.1:${address.port}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
