import { serveOnLoopback } from "../../../dev/local-aws/loopback.ts";

/** Stands in for SNS. `onPublish` gets the fields of each request, and may give a status to refuse it with. */
export function serveSns(onPublish) {
  return serveOnLoopback((_request, body) => ({
    status: onPublish(Object.fromEntries(new URLSearchParams(body))) ?? 200,
    body: "<PublishResponse><PublishResult/></PublishResponse>",
  }));
}
