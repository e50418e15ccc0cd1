import { constants, gunzipSync } from "node:zlib";
import { decodeLeniently } from "../openapi/text.ts";
import { SEARCH_LIMITS, type Allowance } from "./limits.ts";

const TOO_LARGE = `its encoded and gzipped parts come to more than ${SEARCH_LIMITS.decodedBytes} bytes`;
/** By their first bytes. */
const UNREAD_FORMATS = Object.entries({ zip: "504b0304", zstd: "28b52ffd", xz: "fd377a58", bzip2: "425a6839" });

/** Four characters of base64 that can stand for three of ASCII. Ordinary words seldom begin with three such groups. */
const OF_ASCII = String.raw`[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/-]`;
/** `H4sI` is the start of gzip. A long line may go on in the next. */
const BASE64 = new RegExp(
  String.raw`(?<![A-Za-z0-9])(?:(?:${OF_ASCII}){3}|H4sI[\w+/-]{20})[\w+/-]*(?:(?<=[\w+/-]{60})\r?\n[ \t]*[\w+/-]+){0,30000}`,
  "g",
);

/** The text that some base64 stands for, inflated if it is gzipped. */
export function decodeBase64(base64: string, allowance: Allowance): string {
  const bytes = Buffer.from(base64, "base64");
  const start = bytes.toString("hex", 0, 4);
  const [format] = UNREAD_FORMATS.find(([, magic]) => magic === start) ?? [];
  if (format) allowance.giveUp(`a part of it is compressed with ${format}, and only gzip is read`);
  const plain = start.startsWith("1f8b") ? inflated(bytes, allowance) : bytes;
  if (plain && allowance.spend("decodedBytes", plain.length)) return decodeLeniently(plain);
  allowance.giveUp(TOO_LARGE);
  return "";
}

/** The texts that stand in a text as base64. */
export function* encodedTextsIn(text: string, allowance: Allowance): Generator<string> {
  if (text.length < 12) return;
  for (const [base64] of text.matchAll(BASE64)) {
    // Each costs a search of its own, however short it is.
    if (!allowance.spend("decodedBytes", 200)) return allowance.giveUp(TOO_LARGE);
    yield decodeBase64(base64, allowance);
  }
}

/** Undefined past the limit. A file that was cut short gives what it has. */
function inflated(bytes: Buffer, allowance: Allowance): Buffer | undefined {
  // Starting to inflate costs about as much as searching this much text.
  if (!allowance.spend("decodedBytes", 4096)) return undefined;
  const left = allowance.left("decodedBytes") || 1;
  try {
    return gunzipSync(bytes, { maxOutputLength: left, finishFlush: constants.Z_SYNC_FLUSH });
  } catch (error) {
    // Deflate yields at most about 1,000 bytes for one, and it is not known how far it came.
    allowance.spend("decodedBytes", Math.min(left, 1000 * bytes.length));
    if (error instanceof RangeError) return undefined;
    allowance.giveUp("a gzipped part of it is damaged");
    return bytes;
  }
}
