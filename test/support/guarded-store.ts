import { onTestFinished } from "vitest";
import { serveOnLoopback } from "../../dev/local-aws/loopback.ts";

export const TOKEN_ARN = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:mimir-AbCdEf";

/** The same server on loopback, by a spelling that Housekeeper takes for another machine's. */
export const asIfRemote = (url) => url.replace("127.0.0.1", "[::ffff:127.0.0.1]");

/**
 * A store that wants a token, in front of a real one, and a Secrets Manager that holds the token. With `rotateAfter`,
 * the token changes once that many requests have come.
 */
export async function guardedStore(prometheus, { rotateAfter = Infinity } = {}) {
  const state = {
    token: "first-t0ken",
    accepts: (token) => token === state.token,
    sent: [],
    reads: [],
    refusal: undefined,
  };
  const store = await serveOnLoopback(async ({ url, headers }) => {
    if (state.sent.length === rotateAfter) state.token = "second-t0ken";
    const token = headers.authorization?.replace("Bearer ", "");
    state.sent.push(token);
    if (!state.accepts(token)) return { status: 401, body: "" };
    return { body: await (await fetch(prometheus.url + url)).json() };
  });
  const secrets = await serveOnLoopback(({ headers }, body) => {
    const [, region] = /\/([\w-]+)\/secretsmanager\//.exec(headers.authorization);
    state.reads.push({ action: headers["x-amz-target"], region, ...JSON.parse(body) });
    return state.refusal ?? { body: { SecretString: `${state.token}\n` } };
  });
  for (const { stop } of [store, secrets]) onTestFinished(stop);
  return Object.assign(state, { url: store.url, env: { AWS_ENDPOINT_URL_SECRETS_MANAGER: secrets.url } });
}
