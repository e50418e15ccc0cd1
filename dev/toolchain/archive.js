import { createHash } from "node:crypto";
import { mkdir, open, rm } from "node:fs/promises";
import { basename } from "node:path";
import { runStep } from "./programs.js";

/** @typedef {{ url: string, algorithm: "sha256" | "sha512", sum: string }} Archive */

/**
 * Downloads a `.tar.gz` and, only if its sum is right, unpacks it.
 *
 * @param {Archive} archive
 * @param {string} directory
 * @param {number} leadingFolders how many to drop from each path in the archive
 */
export async function unpackArchive({ url, algorithm, sum }, directory, leadingFolders) {
  const file = `${directory}.tar.gz`;
  const actual = await download(url, file, algorithm).catch((cause) => {
    throw new Error(`could not download ${url}`, { cause });
  });
  if (actual !== sum) throw new Error(`${url} has the ${algorithm} sum ${actual}, but ${sum} was expected`);
  await mkdir(directory);
  await runStep("tar", ["-xzf", file, "-C", directory, "--no-same-owner", `--strip-components=${leadingFolders}`]);
  await rm(file);
}

/** @param {string} url */
export async function fetchOk(url) {
  const response = await fetch(url);
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`the server answered ${response.status}`);
}

/**
 * @param {string} url
 * @param {string} path
 * @param {string} algorithm
 * @returns {Promise<string>} the sum of what was written
 */
async function download(url, path, algorithm) {
  console.error(`Downloading ${url}`);
  const response = await fetchOk(url);
  const advance = progress(basename(url), Number(response.headers.get("content-length")));
  const hash = createHash(algorithm);
  const file = await open(path, "w");
  try {
    for await (const chunk of response.body ?? []) {
      hash.update(chunk);
      await file.appendFile(chunk);
      advance(chunk.length);
    }
  } finally {
    await file.close();
  }
  return hash.digest("hex");
}

/**
 * Prints a line for each 5 MB and at the end, which reads as well in a log as in a terminal.
 *
 * @param {string} name
 * @param {number} total in bytes, or 0 when the server does not say
 */
function progress(name, total) {
  const step = 5e6;
  let received = 0;
  return (/** @type {number} */ bytes) => {
    const stepsBefore = Math.floor(received / step);
    received += bytes;
    if (Math.floor(received / step) === stepsBefore && received !== total) return;
    const share = total ? ` (${Math.floor((100 * received) / total)}%)` : "";
    console.error(`  ${name}: ${Math.round(received / 1e6)} MB${share}`);
  };
}
