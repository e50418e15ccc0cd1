import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { unpackArchive } from "../../../dev/toolchain/archive.js";
import { cached } from "../../../dev/toolchain/cache.js";
import { officialNode } from "../../../dev/toolchain/node.js";
import { findProgram } from "../../../dev/toolchain/programs.js";
import { emptyCache, serve, tarball } from "./support.ts";

const sumOf = (bytes, algorithm = "sha512") => createHash(algorithm).update(bytes).digest("hex");
const fetchTools = (server, sum) =>
  cached("tools", (directory) =>
    unpackArchive({ url: `${server}/tools.tar.gz`, algorithm: "sha512", sum }, directory, 2),
  );
const tools = () => tarball({ "outer/inner/etcd": "program" });

test("an archive with the right sum is unpacked, with progress", async () => {
  const { printed } = emptyCache();
  const archive = tools();
  const directory = await fetchTools(await serve((_, response) => response.end(archive)), sumOf(archive));
  expect(findProgram("etcd", [directory])).toBe(join(directory, "etcd"));
  expect(printed.join("\n")).toMatch(/Downloading http.*\n.*tools.tar.gz.*100%/);
});

test("an archive with the wrong sum is refused, and nothing of it is kept", async () => {
  const { cache } = emptyCache();
  const archive = tools();
  const server = await serve((_, response) => response.end(archive));
  await expect(fetchTools(server, sumOf("another"))).rejects.toThrow(`has the sha512 sum ${sumOf(archive)}`);
  expect(readdirSync(cache, { recursive: true })).toEqual(["store"]);
});

test("a download that breaks off fails, and the next one succeeds", async () => {
  const { cache } = emptyCache();
  const archive = tools();
  let requests = 0;
  const server = await serve((_, response) => {
    response.setHeader("content-length", archive.length);
    if (requests++ > 0) response.end(archive);
    else response.write(archive.subarray(0, 20), () => response.destroy());
  });
  await expect(fetchTools(server, sumOf(archive))).rejects.toThrow("could not download");
  expect(readdirSync(cache, { recursive: true })).toEqual(["store"]);
  expect(readdirSync(await fetchTools(server, sumOf(archive)))).toEqual(["etcd"]);
});

test("a missing archive is reported with the server's answer", async () => {
  emptyCache();
  const server = await serve((_, response) => response.writeHead(404).end());
  await expect(fetchTools(server, "")).rejects.toMatchObject({ cause: { message: "the server answered 404" } });
});

async function nodeRelease(publishedSum?: string) {
  const name = `node-v24.1.0-${process.platform}-${process.arch}`;
  const archive = tarball({ [`${name}/bin/node`]: "node itself" });
  const files = {
    "/SHASUMS256.txt": [
      "0000  node-v24.1.0-aix-ppc64.tar.gz",
      `1111  ${name}.tar.xz`,
      `${publishedSum ?? sumOf(archive, "sha256")}  ${name}.tar.gz`,
    ].join("\n"),
    [`/${name}.tar.gz`]: archive,
  };
  return serve((request, response) => response.end(files[request.url!]));
}

test("Node's official archive is the one for this platform", async () => {
  emptyCache();
  expect(readFileSync(join(await officialNode(await nodeRelease()), "node"), "utf8")).toBe("node itself");
});

test("Node's official archive must have its published sum", async () => {
  emptyCache();
  await expect(officialNode(await nodeRelease("2222"))).rejects.toThrow("2222 was expected");
});
