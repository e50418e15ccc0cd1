import { createHmac, hash } from "node:crypto";
import { CREDENTIALS } from "./account.ts";

/** What EKS's authenticator and STS check in a token, written without the SDK so that it can catch the signer out. */

const PREFIX = "k8s-aws-v1.";
const MAX_BYTES = 4096;
const MAX_AGE_MS = 15 * 60_000;
const STS_HOST = /^sts\.(?<region>[a-z0-9-]+)\.amazonaws\.com(?<china>\.cn)?$/;
const AMZ_PARAMETERS = ["algorithm", "credential", "date", "expires", "security-token", "signature", "signedheaders"];
const ALLOWED_PARAMETERS = new Set(["action", "version", ...AMZ_PARAMETERS.map((name) => `x-amz-${name}`)]);

/** Why the cluster would refuse the token, or undefined if it would accept it. */
export function tokenRefusal(
  token: string,
  clusterName: string,
  now = Date.now(),
  signer = CREDENTIALS,
): string | undefined {
  const encoded = token.slice(PREFIX.length);
  if (!token.startsWith(PREFIX) || !/^[\w-]+$/.test(encoded)) return "not the prefix and unpadded base64url";
  if (token.length > MAX_BYTES) return "too long";

  const url = URL.parse(Buffer.from(encoded, "base64url").toString());
  const { region, china } = STS_HOST.exec(url?.host ?? "")?.groups ?? {};
  if (url?.protocol !== "https:" || url.pathname !== "/" || !region) return "not a request to STS";
  if (region.startsWith("cn-") !== Boolean(china)) return "not the partition's domain";

  const query = url.searchParams;
  const names = [...query.keys()].map((name) => name.toLowerCase());
  if (names.some((name, index) => !ALLOWED_PARAMETERS.has(name) || names.indexOf(name) !== index)) {
    return "an unknown or repeated parameter";
  }
  if (query.get("Action") !== "GetCallerIdentity") return "not GetCallerIdentity";
  if (query.get("X-Amz-SignedHeaders") !== "host;x-k8s-aws-id") return "the cluster's name is not signed";
  if (!(Number(query.get("X-Amz-Expires") ?? NaN) <= 900)) return "no expiry of at most 900 seconds";

  const date = query.get("X-Amz-Date") ?? "";
  const signedAt = Date.parse(date.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)/, "$1-$2-$3T$4:$5:"));
  if (!(Math.abs(now - signedAt) <= MAX_AGE_MS)) return "expired";

  const scope = [date.slice(0, 8), region, "sts", "aws4_request"];
  if (query.get("X-Amz-Credential") !== [signer.accessKeyId, ...scope].join("/")) return "unknown key or scope";
  if (query.get("X-Amz-Security-Token") !== signer.sessionToken) return "wrong session token";
  return query.get("X-Amz-Signature") === signature(url, clusterName, signer.secretAccessKey, scope)
    ? undefined
    : "wrong signature";
}

function signature(url: URL, clusterName: string, secret: string, scope: string[]): string {
  const date = url.searchParams.get("X-Amz-Date");
  const query = [...url.searchParams]
    .filter(([name]) => name !== "X-Amz-Signature")
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .toSorted();
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterName}\n`;
  const request = ["GET", "/", query.join("&"), headers, "host;x-k8s-aws-id", hash("sha256", "")].join("\n");
  const toSign = ["AWS4-HMAC-SHA256", date, scope.join("/"), hash("sha256", request)].join("\n");

  let key = Buffer.from(`AWS4${secret}`);
  for (const part of [...scope, toSign]) key = createHmac("sha256", key).update(part).digest();
  return key.toString("hex");
}
